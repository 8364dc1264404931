"""A server for Ubigraph's API that draws its graph in a browser.

Calls arrive in `rpc` and change the `graph`. The loop in `animation` takes a `snapshot` of it,
steps the `layout`, and hands both to the `page`.
"""
