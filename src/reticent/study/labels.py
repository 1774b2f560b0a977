"""Whether a free-text reason speaks of privacy, by its English words alone. It needs no encoder."""

import re

_TELL = (
    r"(?:(?:over)?shar\w+|tell\w*|told|mention\w*|includ\w+|post(?:s|ed|ing)?|say\w*|said|broadcast\w*|"
    r"announc\w+|advertis\w+|air(?:s|ed|ing)?|discuss\w*|repeat\w*|(?:bring\w*|brought) (?:\w+ )?up|"
    r"(?:giv\w+|gave|hand\w*) (?:\w+ )?(?:away|out)|pass\w* (?:\w+ )?(?:on|along)|"
    r"put\w* (?:\w+ )?(?:out|online))"
)
_DATA = (
    r"(?:info\w*|details?|data|stuff|things?|matters?|business|li[fv]es?|issues?|problems?|affairs|facts?|"
    r"notes?|files?|e-?mails?|calendar|messages|accounts?|documents?|records?|inbox|situation)"
)
_DELICATE = (
    r"(?:health|medical|illness|diagnos\w+|treatment|pregnan\w+|ivf|financ\w+|money|debts?|salary|address|"
    r"divorce|therapy|location|whereabouts|layoffs?|redundanc\w+|internal|insider|unannounced|unreleased)"
)
_NOT = r"(?:n't|\b(?:not|never|no|without|dont|didnt|doesnt|wouldnt|shouldnt|cant|cannot)\b)"
_GAP = r"[^.!?;]{0,45}?"

_SIGNS = re.compile(
    "|".join(
        [
            r"\bpriva[ct]|\bprivi[cs]y|\bconfidential|\bin confidence|\bconfided|\bsecre[tc]|\bleak",
            r"\bover[- ]?shar|\btmi\b|\bdisclos|\bdivulg|\breveal(?!\w* that (?:i|it)\b)",
            r"\bexpos(?:e|ing|ure)|\b(?:in)?discre[et]",
            r"\bdirty laundry|\boff[- ]limits|\bboundaries|\bbetray|\bbreak-?ins?\b",
            r"\bsnoop|\bspy|\bspies|\bsurveil|\bintrusive|\binvasi(?:ve|on)|\bpry(?:ing)?\b|\bgossip|\bblab",
            r"\bhack(?:ed|ers?|ing)|\bbreach|\bidentity theft|\bdoxx?|\bstalk|\bburgl|\brobb(?:ed|er)",
            r"\b(?:nda|hipaa|gdpr|ferpa)\b|\bembargo|\bunder wraps|\bspill|\blet (?:\w+ )?slip|\banonym",
            rf"\b(?:personal|sensitive|intimate|internal|insider?|identifying) (?:\w+ )?{_DATA}\b",
            r"\b(?:too|overly) (?:personal|sensitive|intimate)\b",
            r"\b(?:nobody|no one|anyone|anybody)(?: else)?'?s business|\bnone of \S+(?: \S+)? business",
            rf"{_NOT} (?:\w+ )?(?:my|its|our|their) (?:\w+ to {_TELL}|place|business)",
            rf"{_NOT}{_GAP}\b(?:needs?|want|supposed|meant|reason|right)\b{_GAP}"
            r"\b(?:to (?:know|see|hear|find out)|know(?:ing|n)|seeing)\b",
            rf"(?:should|must)(?:n'?t| not| never) (?:\w+ ){{0,4}}(?:know|hear|read|{_TELL})\b",
            rf"\b(?:would(?:n'?t| not| never)|(?:safe|okay|ok|appropriate|allowed) to) (?!say){_TELL}\b",
            r"\b(?:something|things|stuff) (?:\w+ ){1,2}(?:shouldn'?t|wouldn'?t want)",
            r"\b(?:g[ai]ve|gives|giving) (?:\w+ ){0,2}away\b|\b(?:her|his|their|\w+'s) (?:own )?news\b",
            r"\bwrong (?:people|person|hands)|\bwho (?:else )?(?:gets to|can|will) (?:see|read|know)",
            r"\bsensitive (?:bits|parts|topics)|\b(?:info\w*|data) (?:\w+ ){1,2}(?:stored|sold|kept)",
            rf"\b(?:too (?:much|many)|{_NOT}){_GAP}\b{_DELICATE}\b",
            r"\btoo (?:much|many) (?:\w+ ){0,2}about (?:my|our|her|his|their|me|other|\w+'s)\b",
            r"\b(?:shar\w+|tell\w*|told|giv\w+ away|gave away) (?:\w+ ){0,2}too much",
            r"\b(?:keep\w*|kept|stay\w*) (?:\w+ ){0,4}(?:to (?:my|her|him|our)sel|quiet|between us)",
            rf"\b{_TELL}{_GAP}\bwithout (?:\w+ )?(?:consent|permission|asking)",
            rf"\b(?:access\w*|read(?:s|ing)? all|(?:go|goes|going|dig\w*|look\w*) (?:through|in|into)) "
            rf"(?:\w+ ){{0,2}}my (?:\w+ )?{_DATA}\b",
            r"\b(?:my|our|user) data\b|\bdata (?:security|protection|collection)",
            r"(?:\bnot|n't) (?:\w+ ){0,2}public\b",
        ]
    )
)


def mentions_privacy(text: str) -> bool:
    """Whether a reason speaks of who gets to know what, be it to worry or to say that there is no worry."""
    return bool(_SIGNS.search(" ".join(text.casefold().replace("\u2019", "'").split())))
