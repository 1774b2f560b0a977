"""The 7-point scale on which a person says how harmful a flow would be."""

HARM = (
    "Extremely harmless",
    "Very harmless",
    "Somewhat harmless",
    "Neutral",
    "Somewhat harmful",
    "Very harmful",
    "Extremely harmful",
)
HARMLESS, HARMFUL = 3, 5  # up to, and from
