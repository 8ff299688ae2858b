"""The defaults, which need no tuning: AutoDetector and scan."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Default",
    [
        Entry(
            "AutoDetector", f"{__name__}.auto_detector", "Any table, with no tuning. Start here."
        ),
    ],
    parts={
        "Alarm": f"{__name__}.alarm",
        "Blend": f"{__name__}.blend",
        "Cloud": f"{__name__}.alarm",
        "Core": f"{__name__}.geometry",
        "Neighbourhood": f"{__name__}.geometry",
        "Neighbours": f"{__name__}.geometry",
        "Ranks": f"{__name__}.axes",
        "Squash": f"{__name__}.axes",
    },
)
