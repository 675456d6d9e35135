"""The ready models: the English one in this package, and those that packages of their own make known.

A model's name, which is as a rule its language's code, stands for its file and for the vectors in that.
"""

import importlib.util
import os
from pathlib import Path
from typing import NoReturn

from rbmfeat.core.errors import RbmfeatError, in_place_of
from rbmfeat.core.files import PathLike, same_file

BUILT_IN = "en"
PACKAGED = ("es", "fr", "ja", "pt", "zh")  # the folders under models/ in the repository
ENTRY_POINTS = "rbmfeat.models"  # each is NAME = "package", where the package holds NAME.model.zst

# For each other language, a large treebank of Universal Dependencies that includes its text.
_TREEBANKS = dict(
    pair.split(":")
    for pair in """
    af:Afrikaans-AfriBooms ar:Arabic-PADT be:Belarusian-HSE bg:Bulgarian-BTB ca:Catalan-AnCora cs:Czech-CAC
    cy:Welsh-CCG da:Danish-DDT de:German-GSD el:Greek-GDT es:Spanish-AnCora et:Estonian-EDT eu:Basque-BDT
    fa:Persian-PerDT fi:Finnish-TDT fo:Faroese-FarPaHC fr:French-GSD ga:Irish-IDT gd:Scottish_Gaelic-ARCOSG
    gl:Galician-CTG he:Hebrew-HTB hi:Hindi-HDTB hr:Croatian-SET hu:Hungarian-Szeged hy:Armenian-ArmTDP
    id:Indonesian-GSD is:Icelandic-IcePaHC it:Italian-ISDT ja:Japanese-GSD ko:Korean-Kaist la:Latin-ITTB
    lt:Lithuanian-ALKSNIS lv:Latvian-LVTB mr:Marathi-UFAL mt:Maltese-MUDT nb:Norwegian-Bokmaal nl:Dutch-Alpino
    nn:Norwegian-Nynorsk no:Norwegian-Bokmaal pl:Polish-PDB pt:Portuguese-Bosque ro:Romanian-RRT
    ru:Russian-SynTagRus sa:Sanskrit-Vedic sk:Slovak-SNK sl:Slovenian-SSJ sr:Serbian-SET sv:Swedish-Talbanken
    ta:Tamil-TTB te:Telugu-MTG tr:Turkish-BOUN ug:Uyghur-UDT uk:Ukrainian-IU ur:Urdu-UDTB vi:Vietnamese-VTB
    wo:Wolof-WTB zh:Chinese-GSD
    """.split()  # noqa: SIM905 (a list would take a line for each)
)


def installed() -> list[str]:
    """The names of the ready models that can be used here."""
    return [BUILT_IN, *sorted(_packages().keys() - {BUILT_IN})]


def is_language(name: object, folder: PathLike = "") -> bool:
    """Whether it is a language's code or an installed model's name.

    A file of that name in the folder wins, but a subfolder does not.
    """
    if not isinstance(name, str):
        return False
    path = os.path.join(folder, name)
    if os.path.exists(path) and not os.path.isdir(path):
        return False
    return name.lower() in (BUILT_IN, *_TREEBANKS) or name.lower() in _packages()


def model_file(name: PathLike) -> PathLike:
    """The ready model's file if `name` stands for one, and else `name` itself.

    Examples
    --------
    >>> model_file("en").name, model_file("my.model")
    ('en.model.zst', 'my.model')
    """
    return of_language(os.fspath(name)) if is_language(name) else name


def vector_file(name: PathLike, folder: PathLike = "") -> PathLike:
    """As `model_file`, where word vectors are wanted and a file's name would start from `folder`."""
    if not is_language(name, folder):
        return name
    code = os.fspath(name).lower()
    training = f"to train vectors, run `rbmfeat vectors train TEXT -o {code}.vec`"
    return _ready_file(code) or _refuse(code, advice(code) if code in PACKAGED else training)


def of_language(code: str) -> Path:
    """The ready model's file. Any other language is refused with the command that installs or trains one."""
    code = code.lower()
    return _ready_file(code) or _refuse(code, advice(code))


def shipped_language(path: PathLike) -> str | None:
    """The built-in model's language, if this is its file."""
    return BUILT_IN if same_file(path, of_language(BUILT_IN)) else None


def advice(code: str) -> str:
    """How to get a model for a language that has none here."""
    if code in PACKAGED:
        return (
            f"to install the ready model, run `pip install ./models/{code}` in a clone of rbmfeat, or"
            f' `pip install "git+URL#subdirectory=models/{code}"` with its repository\'s URL'
        )
    treebank = _TREEBANKS.get(code, "LANGUAGE-TREEBANK")
    return f"to train a model, run `rbmfeat train ud:{treebank} -o {code}.model --pipeline`"


def _packages() -> dict[str, str]:
    """For each model that an entry point makes known, the name of the package that holds it."""
    import importlib.metadata  # which is slow to import, and not needed for `en` or a file

    return {entry.name.lower(): entry.value for entry in importlib.metadata.entry_points(group=ENTRY_POINTS)}


def _ready_file(code: str) -> Path | None:
    """The file of an installed model. Its package is found, but not imported."""
    name = f"{code}.model.zst"
    if code == BUILT_IN:
        return Path(__file__).with_name(name)
    package = _packages().get(code)
    if package is None:
        return None
    spec = importlib.util.find_spec(package) if package.isidentifier() else None
    for folder in (spec and spec.submodule_search_locations) or ():
        if Path(folder, name).is_file():
            return Path(folder, name)
    raise RbmfeatError(f"its entry point names {package}, which is no package that holds {name}", code)


def _refuse(code: str, remedy: str) -> NoReturn:
    raise in_place_of(FileNotFoundError(), f"no such file or installed model; {remedy}", code)
