"""Writes the list of common words, by which the guard tells a rare value from an everyday one."""

import textwrap
from pathlib import Path

from faker.providers.person import en_GB, en_US

from reticent.guard.fields import words
from reticent.language.embedding import shared_encoder

HEADER = """\
# Written by scripts/common_words.py. The roots of the whole words in the vocabulary of all-MiniLM-L6-v2
# (Apache-2.0) and of a model-written supplement, then first names from Faker (MIT).
"""
# Everyday words that a vocabulary drawn from books and encyclopedias lacks.
EVERYDAY = """vegan pescatarian omnivore flexitarian keto paleo carb gluten lactose halal kosher sushi ramen
taco burrito lasagna lasagne risotto noodle dumpling falafel hummus avocado tofu kebab brunch pancake waffle
muffin bagel croissant brownie cheesecake tart latte espresso cappuccino smoothie barbecue shellfish prawn
walnut almond cashew hazelnut kiwi mango sesame soy mite migraine headache flu insomnia burnout allergy eczema
ibuprofen paracetamol aspirin antibiotic antihistamine painkiller probiotic inhaler hamster tortoise kitten
goldfish kayak canoe snowboard jog pilates crossword sudoku crochet knit podcast karaoke salsa stargazing
woodworking birdwatching getaway sightseeing backpack roadtrip staycation sitcom biopic agnostic nonbinary
divorcee freelancer teal beige latex stutter"""

vocabulary = [*shared_encoder().tokenizer.get_vocab(), *EVERYDAY.split()]
roots = {words.root(word) for word in vocabulary if word.isascii() and word.isalpha()}
names = {name for locale in (en_US, en_GB) for name in locale.Provider.first_names if name.isalpha()}
body = textwrap.fill(" ".join([*sorted(roots), *sorted(names)]), 110)
Path(words.__file__).with_name("words.txt").write_text(f"{HEADER}{body}\n", encoding="utf-8")
