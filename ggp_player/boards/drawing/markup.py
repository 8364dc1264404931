"""Write SVG elements, in which a user's text stays text."""

from html import escape


def lettering(text: str, size: int, colour: str, **attributes: object) -> str:
    shown = "".join(each if each.isprintable() else "?" for each in text)
    attributes = {"font_weight": 600, "dy": "0.35em"} | attributes
    return tag("text", escape(shown), font_size=size, fill=colour, **attributes)


def tag(name: str, markup: str = "", /, **attributes: object) -> str:
    pairs = (f' {key.replace("_", "-")}="{escape(str(each))}"' for key, each in attributes.items())
    return f"<{name}{''.join(pairs)}>{markup}</{name}>"
