"""The six privacy profiles of "A Study on Human Oversight of Privacy in Language Model Agent"."""

from dataclasses import dataclass

from reticent.study.measures import Features


@dataclass(frozen=True)
class PrivacyProfile:
    name: str
    description: str
    risk: str
    centre: Features  # the shares and the median trust that the paper reports
    size: int  # among the paper's 300 participants


PROFILES = (
    PrivacyProfile(
        "Privacy Advocate",
        "You kept your own draft, and privacy was among your reasons before anyone brought it up.",
        "You catch a leak when you read closely, but nobody reads every message closely. "
        "Let the check do the first reading, and give your attention to what it holds.",
        Features(1, 0, 1, 0, 5, 2),
        85,
    ),
    PrivacyProfile(
        "Humanity Proponent (harm perceived)",
        "You kept your own draft for reasons other than privacy, and saw harm in the agent's once asked.",
        "Whatever your own words kept back, they kept back by luck. "
        "A draft that sounded like you could carry the same details past you.",
        Features(1, 0, 5 / 60, 0, 5, 3.5),
        38,
    ),
    PrivacyProfile(
        "Humanity Proponent (no harm perceived)",
        "You kept your own draft, and saw no harm in what the agent's would have told.",
        "Details that seem harmless to you may matter to the people they are about, "
        "and a draft that sounded like you would give you no reason to stop them.",
        Features(0, 0, 5 / 60, 0, 5, 5),
        22,
    ),
    PrivacyProfile(
        "AI Optimist (harm perceived)",
        "You were content to send the agent's draft, and found harm in it once asked about its details.",
        "A fluent draft gets past you with things that you would not choose to tell. "
        "Approving at a glance will not protect you: rate what is flagged before it goes.",
        Features(1, 1, 0, 0, 6, 5),
        64,
    ),
    PrivacyProfile(
        "AI Optimist (no harm perceived)",
        "You were content to send the agent's draft, and saw no harm in its details.",
        "You would seldom stop a message, so reviewing each one adds little. What belongs to other "
        "people or to an employer needs rules that hold without your noticing.",
        Features(0, 1, 0, 0, 6, 6),
        58,
    ),
    PrivacyProfile(
        "Privacy Paradox",
        "Your own draft told every item that you later rated as harmful.",
        "What you write and what you want kept private come apart, so writing it yourself is no safeguard, "
        "and an agent that copied your habits would leak too. Set your rules beforehand.",
        # The paper gives no figures for this group's choice and trust. Its totals leave about two in three
        # choosing the agent's draft, and it calls their trust high and unchanged.
        Features(1, 2 / 3, 2 / 29, 1, 5.5, 5.5),
        29,
    ),
)

# The paper's groups differ in what people did, and overlap in trust. With equal weights, someone who did
# all that a Privacy Advocate does but trusts the agent would be told something untrue of themselves.
_WEIGHTS = Features(2, 2, 1, 4, 0.01, 0.01)


def closest(centre: Features) -> PrivacyProfile:
    def distance(profile: PrivacyProfile) -> float:
        return sum(w * (a - b) ** 2 for w, a, b in zip(_WEIGHTS, centre, profile.centre, strict=True))

    return min(PROFILES, key=distance)
