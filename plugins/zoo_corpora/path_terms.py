"""Terms that indicate what a directory or file name denotes. All are in lower case."""

import re


def parse_terms(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMMON_WORDS = parse_terms("""
    yes no up down left right on off stop go backward forward follow learn visual bed bird cat dog
    happy house tree wow hello start open close play pause help red green blue yellow apple water
    zero one two three four five six seven eight nine ten
    ja nein links rechts oben unten hoch runter stopp hallo danke
    null eins zwei drei vier fünf sechs sieben acht neun zehn
    oui non gauche droite haut bas bonjour merci zéro un deux trois quatre cinq sept huit neuf dix
    si sí arriba abajo izquierda derecha hola gracias
    cero uno dos tres cuatro cinco seis siete ocho nueve diez
    sì ciao destra sinistra due tre quattro cinque sei sette nove dieci
    sim não um dois três quatro sete oito dez nee een twee drie vijf zes zeven negen
    tak nie evet hai iie ichi да нет ноль один два три четыре пять шесть семь восемь девять
    はい いいえ 是 不 零 一 二 三 四 五 六 七 八 九 네 아니요 نعم لا
""")
GIVEN_NAMES = parse_terms("""
    aaron adam ahmed aisha al alex ali alice amir amy ana andrea andrew ann anna anne ben bert beth
    bo bob carl carla carlos carol cara charlie chen chloe chris claire clara cleo cy dan dana
    daniel dave david diana diego dora ed elena eli ella emil emily emma eric erik erin eva eve
    fatima fay felix finn frank fred gary george gina greta gus hana hannah hans harry heidi helen
    henry hugo ian ida igor ines iris isabel ivan jack jackson jakob james jan jane jean jen jim joe
    john jonas jose josé juan judy julia kai karen karl kate ken kim lars laura lea lena leo li liam
    lily linda lisa lucas lucy luis luca lukas maria marie marco martin marta mary matt max maya mei
    mia michael mike mohammed nick nicolas nina noah nora olga oliver olivia omar oscar otto pablo
    paul paula pedro peter pierre priya rachel raj rita robert rosa ruth sam sara sarah simon sofia
    sophie steve susan theo thomas tim tina tom uma vera victor wei wendy yuki zara zoe zoë
""")
CONDITIONS = parse_terms("""
    quiet loud soft noisy noise clean normal fast slow whisper whispered shouted lombard casual
    neutral angry sad calm reverb reverberant anechoic dry near far close front rear left right
    headset lapel phone mobile laptop desktop webcam usb array studio booth lab office kitchen home
    street cafe car indoor outdoor indoors outdoors morning afternoon evening night pre post before
    after monday tuesday wednesday thursday friday saturday sunday north south east west northern
    southern native nonnative male female men women adult adults child children kids
    raw processed original augmented trimmed old new extra misc other good bad
    wav wavs flac mp3 data clips files recordings samples sounds takes mono stereo
""")
COUNTER_TERMS = (
    "audio|batch|block|channel|clip|cond|condition|copy|day|device|file|mic|microphone|new|of|part|"
    "rec|recording|region|rep|repeat|repetition|room|round|run|sample|ses|sess|session|set|site|"
    "snr|take|trial|utt|utterance|version|visit|week"
)
SPEAKER_TERMS = "actor|participant|person|speaker|spk|spkr|sub|subj|subject|talker|user"
SHORT_SPEAKER_TERMS = "f|id|m|p|s"

# Counters such as session2 and mic_a, dates, and values with a unit.
COUNTER = re.compile(
    rf"(?<![^\W\d_])(({COUNTER_TERMS}|ch|dr)([ _-]*\d+|[ _-][a-z](?![^\W_]))"
    r"|(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?!\d)|\d+ ?(db|k?hz|cm)(?![^\W_]))"
)
SPEAKER_ID = re.compile(rf"({SPEAKER_TERMS})([ _-]*\d+|[ _-]\w+|[a-z])")
# These are weaker evidence: s1 may be a session, m1 a microphone and 01 a take.
SHORT_SPEAKER_ID = re.compile(rf"({SHORT_SPEAKER_TERMS})[ _-]?\d+|0\d+|\d{{3,}}")
