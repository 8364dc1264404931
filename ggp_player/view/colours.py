"""The colours of the 2008 visualisation, and our mark for a proven node."""

PATH_PINKS = ("#ff00ff", "#ffd9ff")
DELETED_GREY = "#666666"
UNKNOWN_CONFIDENCE = 50.0
PROVEN_SHAPE = "cube"


def confidence_colour(confidence: float) -> str:
    """Red at 0, through blue at 50, to green at 100."""
    lead = min(max((confidence - 50) / 50, -1.0), 1.0)
    red, green, blue = max(-lead, 0.0), max(lead, 0.0), 1 - abs(lead)
    return f"#{int(255 * red):02x}{int(255 * green):02x}{int(255 * blue):02x}"
