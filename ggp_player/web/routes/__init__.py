"""The routes. `docs/browser.md` lists them."""
