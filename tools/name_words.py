"""Make `names/words.npz`. It needs the dependency group `tables`, and downloads two vocabularies.

| table | source | licence |
| --- | --- | --- |
| Latin spellings | anyascii | ISC |
| given and family names, and their gender | Faker | MIT |
| English nicknames | nicknames | Apache 2.0 |
| legal forms | cleanco | MIT |
| how frequent a word is | wordfreq, by Robyn Speer | CC BY-SA 4.0 |
| whether it is mostly capitalised | the cased vocabularies of Google's BERT | Apache 2.0 |
"""

import importlib
import pkgutil
import re
from collections import Counter, defaultdict
from pathlib import Path

import faker.providers.person
import numpy as np
import wordfreq
from anyascii import anyascii
from cleanco.termdata import terms_by_type
from huggingface_hub import hf_hub_download
from nicknames import NickNamer

from homonym.names import lexicon
from homonym.names.lexicon import FEMALE, MALE

ADDRESSES = {
    MALE: """mr mister messrs sir sirs herr herrn hr hrn monsieur messieurs señor signor signore senhor meneer dhr
        mijnheer господин господина""",
    FEMALE: """mrs mistress ms miss misses madam madame mme mademoiselle mlle frau fräulein frl señora señorita sra
        srta signora signorina senhora mevrouw mevr pani panią госпожа госпожи""",
    0: "dr drs prof rev revd mx hon capt lt lieut sgt gen col maj adm sen rep gov msgr dott",
}
RANKS = {
    MALE: """lord king prince duke earl count baron viscount marquis marquess emperor pope father brother uncle graf
        fürst freiherr könig kaiser herzog prinz onkel comte duc roi abbé don pan pana panem sr sheikh""",
    FEMALE: """lady dame queen princess duchess countess baroness empress mother sister aunt gräfin fürstin baronin
        königin kaiserin herzogin prinzessin tante comtesse reine doña dona""",
    0: """doctor doktor docteur professor professeur profesor reverend captain major colonel general lieutenant admiral
        sergeant president senator governor minister chancellor mayor judge justice bishop archbishop cardinal rabbi
        congressman congresswoman representative secretary premier präsident bundesrat nationalrat oberst pfarrer
        hofrat direktor président prezydent prezydenta premiera президент cousin""",
}
GREETINGS = "dear dearest lieber liebe liebster chère querido querida estimado estimada"
FUNCTION_WORDS = """the of and for in on at a an to with upon de del della delle dei di da das do dos du des la le les
    el los las al van von vom zu zur zum der die den dem und für am im bei auf ten ter af av och og et y e i en het bin
    ibn na w nad z ds dla sur und и на"""
GENERATIONS = "jr junior jun jnr sr senior sen snr fils père"
LEGAL_FORMS = "co company companies corporation incorporated limited holdings holding group pty sp"
BUSINESSES = """aerospace airlines airways associates automotive bancorp brands capital chemical chemicals
    communications computer computers devices electric electronics energy engineering enterprises entertainment
    financial foods global industries instruments insurance international investments laboratories labs logistics
    manufacturing materials media mining motor motors networks partners petroleum pharma pharmaceuticals platforms
    products properties resources semiconductor services shipping software solutions stores systems technologies
    technology telecom textiles therapeutics ventures wireless works worldwide werke verlag gruppe groupe grupo
    gruppo"""
# Each short form, then the word that it counts as.
LONG_FORMS = """mister mr  herrn herr  hr herr  hrn herr  frl fräulein  mme madame  mlle mademoiselle  doctor dr
    doktor dr  professor prof  reverend rev  revd rev  capt captain  col colonel  gen general  lt lieutenant
    lieut lieutenant  jr junior  jnr junior  jun junior  sr senior  snr senior  corp corporation  inc incorporated
    ltd limited  co company  st saint  sankt saint  mt mount  ft fort  bros brothers  intl international"""

VOCABULARIES = ("google-bert/bert-base-multilingual-cased", "google-bert/bert-base-cased")  # the later one wins
LANGUAGES = "de fr es it pt nl pl cs sv da nb fi hu ro tr ru uk sh"
LEAST_ZIPF, LEAST_ZIPF_IN_ENGLISH = 3.8, 3.2
SYLLABIC = ("zh", "ja", "ko", "th")  # in Latin letters, their names look like words of other languages


def latin(text: str) -> bytes:
    return re.sub("[^a-z0-9]", "", anyascii(text).lower()).encode()


def key(word: str) -> int:
    return lexicon.word_key.py_func(latin(word))


def personal_names(facts: dict[int, int]) -> None:
    votes: dict[int, Counter] = defaultdict(Counter)
    for locale in pkgutil.iter_modules(faker.providers.person.__path__):
        if locale.name.startswith(SYLLABIC):
            continue
        provider = importlib.import_module(f"faker.providers.person.{locale.name}").Provider
        for attribute, gender in (("first_names_male", MALE), ("first_names_female", FEMALE), ("last_names", 0)):
            names = getattr(provider, attribute, ())
            for name in () if isinstance(names, property) else names:
                if name.isalpha() and len(latin(name)) > 2:
                    votes[key(name)][gender] += 1
    for word, count in votes.items():
        facts[word] |= lexicon.FAMILY_NAME * (count[0] > 0)
        # Some lists of given names hold surnames too.
        if count[MALE] + count[FEMALE] > count[0] / 2:
            is_male, is_female = count[MALE] >= 3 * count[FEMALE], count[FEMALE] >= 3 * count[MALE]
            facts[word] |= lexicon.GIVEN_NAME | MALE * is_male | FEMALE * is_female


def common_words(facts: dict[int, int]) -> None:
    steps: dict[int, int] = {}
    for language in ("en", *LANGUAGES.split()):
        for word, frequency in wordfreq.get_frequency_dict(language, "best").items():
            zipf = np.log10(frequency) + 9
            if zipf < (LEAST_ZIPF_IN_ENGLISH if language == "en" else LEAST_ZIPF):
                break
            if word.isalpha():
                steps[key(word)] = max(steps.get(key(word), 1), min(round(4 * (zipf - 3)), lexicon.MOST_FREQUENT))
    cases: dict[int, int] = {}
    for model in VOCABULARIES:
        words = Path(hf_hub_download(model, "vocab.txt")).read_text("utf-8").split("\n")
        # The more frequent spelling comes first.
        cased = (word for word in reversed(words) if len(word) > 1 and word.isalpha() and word[1:].islower())
        cases |= {key(word): lexicon.EVERYDAY if word.islower() else lexicon.PROPER for word in cased}
    for word, step in steps.items():
        facts[word] |= step << lexicon.FREQUENCY_SHIFT | cases.get(word, 0)


def main() -> None:
    facts: dict[int, int] = defaultdict(int)
    personal_names(facts)
    common_words(facts)
    for flag, by_gender in ((lexicon.ADDRESS, ADDRESSES), (lexicon.RANK, RANKS)):
        for gender, words in by_gender.items():
            for word in map(key, words.split()):
                facts[word] = facts[word] & ~(MALE | FEMALE | lexicon.GIVEN_NAME) | flag | gender
    legal = [term for terms in terms_by_type.values() for term in terms if " " not in term and len(latin(term)) > 1]
    for flag, words in (
        (lexicon.GREETING, GREETINGS.split()),
        (lexicon.FUNCTION_WORD, FUNCTION_WORDS.split()),
        (lexicon.GENERATION, GENERATIONS.split()),
        (lexicon.BUSINESS, BUSINESSES.split()),
        (lexicon.LEGAL_FORM, [*legal, *LEGAL_FORMS.split()]),
    ):
        for word in words:
            facts[key(word)] |= flag

    pairs = {(key(short), key(name)) for name, shorts in NickNamer().nickname_lookup.items() for short in shorts}
    short_names, full_names = np.array(sorted(pairs), np.uint32).T
    forms = list(map(key, LONG_FORMS.split()))
    short_forms, long_forms = np.array(sorted(zip(forms[::2], forms[1::2], strict=True)), np.uint32).T
    spellings = [latin(chr(code))[:8] for code in range(1 << 16)]
    np.savez_compressed(
        lexicon.TABLES,
        latin_lengths=np.array(list(map(len, spellings)), np.uint8),
        latin=np.frombuffer(b"".join(spellings), np.uint8),
        keys=np.array(sorted(facts), np.uint32),
        facts=np.array([facts[word] for word in sorted(facts)], np.uint32),
        short_forms=np.ascontiguousarray(short_forms),
        long_forms=np.ascontiguousarray(long_forms),
        short_names=np.ascontiguousarray(short_names),
        full_names=np.ascontiguousarray(full_names),
    )


if __name__ == "__main__":
    main()
