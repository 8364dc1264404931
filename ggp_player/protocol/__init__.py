"""What goes over the wire in the GGP protocol: messages, a client and a server."""
