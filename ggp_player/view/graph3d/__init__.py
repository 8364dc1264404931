"""A server for Ubigraph's API that draws its graph in a browser.

Calls arrive in `rpc` and change the `graph`. The loop in `page` takes a `snapshot` of it,
steps the `layout`, and draws both in the `scene`.
"""
