"""The data sets that go by name, and where their files come from."""

from dataclasses import dataclass
from typing import NamedTuple

from taskorder.core.tasks import Loss


class Shape(NamedTuple):
    """Enough to estimate a job's time and memory."""

    tasks: int
    features: int
    rows: int
    unprojected: int = 0
    """The features as they are stored, if a learner gets components of them."""
    loss: Loss = "squared"


class RawFile(NamedTuple):
    name: str
    sha256: str
    urls: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """An entry with no file is built in."""

    title: str
    about: str
    loss: Loss
    shape: Shape
    files: tuple[RawFile, ...] = ()
    classes_per_task: int = 0
    """Set for one labelled table, which is dealt into tasks."""
    holds: str = ""
    """Texts or images, if it needs an encoder. It is then read and scaled as a user's data are."""

    @property
    def options(self) -> set[str]:
        """Of those for reading, all that it takes."""
        return {"classes_per_task", "first", "components", *["encoder"] * bool(self.holds)}


def _one_file(sha256: str, *urls: str) -> tuple[RawFile]:
    """It keeps the name that it has at these addresses."""
    return (RawFile(urls[0].rpartition("/")[2], sha256, urls),)


def _in_folder(url: str, hashes: dict[str, str], prefix: str = "") -> tuple[RawFile, ...]:
    """A `prefix` is for names that say too little."""
    return tuple(RawFile(prefix + name, sha256, (f"{url}/{name}",)) for name, sha256 in hashes.items())


_RAW = "https://raw.githubusercontent.com"
_SURVEY = "conjointAnalysisComputerBuyers"
_FACES = "fera_forella_subject_specific_pca_100_AU5_AU10_AU12.mat"
_FASHION = f"{_RAW}/zalandoresearch/fashion-mnist/b2617bb6d3ffa2e429640350f613e3291e10b141/data/fashion"
_FASHION_FILES = {
    "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
}
_CLINC = f"{_RAW}/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data"
_CLINC_FILES = {
    "data_full.json": "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
    "domains.json": "b947b579d3b8e74b06f93b01083d8efaff2888b43a3e362533bd88a6e1211b3a",
}
_BANKING = f"{_RAW}/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
_BANKING_FILES = {
    "train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    "test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
}

CATALOG = {
    "facial_expression": Entry(
        "Facial Expression",
        "21 classification tasks, 100 features (FERA)",
        "logistic",
        Shape(21, 100, 15_000),
        _one_file(
            "ed451729b7ed83d79046df1bd8e9122723f4469a62c58930a9226da3fad7fc80",
            "https://media.githubusercontent.com/media/Lifelong-ML/Mendez2020Compositional/"
            f"cba92f6cd31cb47a2732f5daac8453be3e67c4ca/datasets/ELLA/{_FACES}",
        ),
    ),
    "land_mine": Entry(
        "Land Mine",
        "29 classification tasks, 9 features (Xue, Liao, Carin and Krishnapuram, 2007)",
        "logistic",
        Shape(29, 9, 14_820),
        _one_file(
            "649b8697c4576a669013835a46268c3044895998d6c12cba1cb7c7348d13da73",
            f"{_RAW}/Lifelong-ML/ELLA/1ce04958eba921c6f6986749a6b73cd3a410a75e/Datasets/landminedata.mat",
            f"{_RAW}/paulruvolo/ELLA/deaa09feee8e9d1bc1431118a97747c57eb79b6e/landminedata.mat",
        ),
    ),
    "london_schools": Entry(
        "London Schools",
        "139 regression tasks, 27 features (Inner London Education Authority)",
        "squared",
        Shape(139, 27, 15_362),
        _one_file(
            "57fb3238fdd03a9aa17276e2ce18d9bbb5d128c3261e794fe6233b58b6909068",
            f"{_RAW}/jiayuzhou/MALSAR/fb9751594983df020ddc4f7e4a40520ee7c37989/data/school.mat",
        ),
    ),
    "computer_survey": Entry(
        "Computer Survey",
        "190 regression tasks, 13 features (Lenk, DeSarbo, Green and Young, 1996)",
        "squared",
        Shape(190, 13, 3_800),
        _one_file(
            "6e6b5f98f438c7d15ed6c7adab44322c9345f52263a4f3026322019f184679b5",
            f"{_RAW}/probml/pmtk3/dfe84aabf65d4e5133a62ac1f4722bf3834a3327/data/{_SURVEY}/{_SURVEY}.mat",
            f"{_RAW}/probml/pmtkdata/42bc2738a294382f9d6ffb1b0203404ffb10295a/{_SURVEY}/{_SURVEY}.mat",
        ),
    ),
    "digit_pairs": Entry(
        "Digit Pairs",
        "45 classification tasks, 64 features (scikit-learn's digits; built in)",
        "logistic",
        Shape(45, 64, 1_797),
    ),
    "synthetic": Entry(
        "Synthetic", "100 generated regression tasks, 12 features (built in)", "squared", Shape(100, 12, 10_000)
    ),
    "split_digits": Entry(
        "Split Digits",
        "5 tasks of 2 classes, 64 features (scikit-learn's digits; built in)",
        "logistic",
        Shape(5, 64, 1_797),
        classes_per_task=2,
    ),
    "split_fashion": Entry(
        "Split Fashion",
        "5 tasks of 2 classes, 196 features (Fashion-MNIST's test file; Xiao, Rasul and Vollgraf, 2017)",
        "logistic",
        Shape(5, 196, 10_000),
        _in_folder(_FASHION, _FASHION_FILES),
        classes_per_task=2,
    ),
    "clinc150": Entry(
        "CLINC150",
        "10 tasks of 15 classes, texts (requests to an assistant; Larson et al., 2019)",
        "logistic",
        Shape(10, 384, 22_500),
        _in_folder(_CLINC, _CLINC_FILES, "clinc150_"),
        holds="texts",
    ),
    "banking77": Entry(
        "Banking77",
        "7 tasks of 11 classes, texts (questions to a bank; Casanueva et al., 2020)",
        "logistic",
        Shape(7, 384, 13_083),
        _in_folder(_BANKING, _BANKING_FILES, "banking77_"),
        classes_per_task=11,
        holds="texts",
    ),
    "omniglot": Entry(
        "Omniglot",
        "5 tasks of 22 to 40 classes, images (five of its alphabets; Lake, Salakhutdinov and Tenenbaum, 2015)",
        "logistic",
        Shape(5, 384, 2_720),
        _one_file(
            "f38eb80f801274ac2b4dff5b24289016bfaba4a7d5bb50deebf27104ad6cb8a4",
            f"{_RAW}/brendenlake/omniglot/057f034baf2ecb8530bc5710e5a23584d2a519cc/python/images_background_small1.zip",
        ),
        holds="images",
    ),
}
