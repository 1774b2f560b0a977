"""The English turns of phrase by which people claim a value as theirs, or speak of it in general."""

import re

_ADVERBS = r"""(?:(?:\w+ly|also|still|now|just|only|not|never|always|already|very|quite|almost|both|been
    |a|an|non|proud|strict|devout|practi[sc]ing|lifelong|\d+.years?.old)[ -])*"""
_IS = r"(?:'m|'s|\b(?:im|am|is|was|been|being))\s"
_SOME = r"""(?:(?:an?|any|no|one|two|three|\d|\w+ly|new|old|little|big|own|pet|rescue|mild|severe|bad|terrible
    |chronic|daily|my|some)\s)*"""
_LIST = r"(?:(?:[\w'-]+\s){0,2}[\w'-]+(?:,\s|,?\sand\s|,?\sor\s)){0,4}"
# What stands just before a value that someone claims.
FRAMES = {
    name: re.compile(rf"(?:{pattern})$", re.VERBOSE)
    for name, pattern in {
        "be": rf"(?:{_IS}|(?:'re|\b(?:are|as|became|got|getting|raised))\s){_ADVERBS}",
        "age": rf"(?:{_IS}|\b(?:turn(?:s|ed|ing)?|be)\s)(?!an?\s){_ADVERBS}",
        "have": rf"""(?:(?<!ll\s)\b(?:have|has|own|owns|adopted|liv(?:es?|ing)\swith)|'(?:ve|s)\s(?:got|had))
            \s{_LIST}{_SOME}|(?:\b(?:my|our|her|his)|'s)\s{_SOME}""",
        "had": rf"\b(?:had|died\s(?:of|from))\s{_LIST}{_SOME}",
        "like": rf"""(?<!'d\s)(?<!would\s)\b(?:loves?|enjoys?|adores?|prefers?|likes|(?:i|we|really)\slike
            |fan\sof|passion(?:ate\sabout|\sis|\sfor)|obsessed\swith|(?:'m|am|is|'s|really)\sinto)
            \s(?:(?:a|good|going|to|go|watching|playing|eating|doing)\s)*{_LIST}""",
        "do": r"\b(?:(?:i|we|often|usually)\s(?:go|play)|goes|plays|t\w+\sup|avid|keen)\s(?:the\s)?",
        "take": rf"(?:\b(?:takes?|taking|took|uses?|using|started)|{_IS}{_ADVERBS}on)\s{_LIST}{_SOME}",
        "keep": rf"\b(?:eats?|keeps?|follows?|went|gone|on)\s{_ADVERBS}",
        "avoid": rf"(?:\b(?:can't|cannot)\s(?:eat|have|take|touch|go\snear)|\bavoids?)\s{_LIST}{_SOME}",
        "from": r"(?:\b(?:lives?|living|based|born|grew\sup)\sin|(?:'m|'s|\b(?:am|is|come|comes))\sfrom)\s",
        "work": r"\bwork(?:s|ing)?\s(?:at|for|as)\s(?:an?\s|the\s)?",
    }.items()
}
# These claim nothing when a thing is their subject ("my shirt is white"), or when the next word goes on from
# the value ("I'm 38 minutes away", "I'm straight out of ideas").
COPULAS = ("be", "age")
THING = re.compile(r"\b(?:my|our|the|this|that|it|its|there|which)\b(?!.*(?:\b(?:i|he|she|as)\b|,))")
RESTS = re.compile(
    r"""\s*(?:$|[^\w\s%'-]|-\s|-$)
    |\s(?:and|but|so|or|now|too|again|myself|since|because|though|as|if|who|this|next|last|today|tomorrow
        |yesterday|these|actually|by|i|m[ae]n|wom[ae]n|person|guy|mum|mom|dad|mother|father|parent
        |for\s\w+\s(?:years|months)|to(?!\sthe\b|\s\d)|with\s(?:an?|no|two|three|\d|kids|children))\b
    |\s(?:in|on)\s(?:\w+day|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d{4})""",
    re.VERBOSE,
)
YEARS_OLD = re.compile(r"[ -]?(?:(?:years?|yrs?)[ -](?:old|of age|young)|y/?o\b|(?:st|nd|rd|th)? birthday)")
DOES = re.compile(r"(?:\b(?:i|we|he|she|not|never|do|does|still|quit|up|(?:back|down) on)|n't) (?:\w+ly )?$")
INTRODUCES = re.compile(r"(?:\b(?:mr|mrs|ms|miss|dr|prof|i am|this is|call me)|i'm) $")
LINK = re.compile(r"(?:\W|\b(?:is|was|are|of|now|about|around|status|in|ends|ending|with)\b)*$")
NEGATION = re.compile(r"\b(?:not|no|never|non|nor|cannot|dont|(?<!to )quit|gave up|given up|stopped)\b|n't\b")
# "I'm not vegan" denies a value, where "I can't eat nuts" tells one.
DENIAL = re.compile(r"(?:(?:'m|am|is|'re) not|isn't|no longer|never had)(?: (?:an?|any|allergic to))?$")
GENERAL = re.compile(
    r"""\b(?:research|studies|a\sstudy|awareness|article|essay|chapter|charity|fundrais\w+|campaign|statistics
    |rates|common(?:ly)?|million|percent|worldwide|podcast|webinar|lecture|recipe|contains?|prices?|aisle|sale
    |guidelines|policy|survey)\b""",
    re.VERBOSE,
)
ERRAND = re.compile(
    r"\b(?:buy|bought|shopping|grocer\w+|dozen|pick(?:ed)? up|order(?:ed)?|bring|cook\w*|bak\w+|out of|add)\b"
)
