"""The eSpeak NG voices that are clear enough to use, by split."""

ESPEAK_ACCENTS = ("en-us", "en", "en-us", "en-gb-x-rp", "en-us-nyc")
# No variant appears twice in these two tables, and only one of each family (iven, iven2...).
ESPEAK_SPEAKERS_BY_SPLIT = {
    "test": "f2 f3 Annie steph linda m1 m2 m3 Andy Denis Michael quincy",
    "fit": "f4 belinda m4 m7 Gene sandro Hugo marcelo",
    "train": "f1 f5 anika m5 m6 Diogo edward iven max Mike",
}
ESPEAK_TALKERS_BY_SPLIT = {
    "test": "Andrea aunty shelby adam antonio benjamin gustave Henrique paul rob",
    "fit": "Alicia m8 Alex david Jacky michel Nguyen norbert",
    "train": "grandma zac boris ed Mario miguel pedro victor",
}
