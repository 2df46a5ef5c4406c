"""What the runtime holds. After changing `CONDA`, run `make lock`."""

from datetime import UTC, datetime

R_VERSION = "4.5.3"
# A solve sees no later build, so a release installs the same packages in any year. Move it
# forward with any pin that is newer.
SOLVED_AS_OF = datetime(2027, 1, 1, tzinfo=UTC)
# As in the lock. On Windows conda-forge would choose MKL.
CONSTRAINTS = ("libblas * *openblas",)

CONDA = (
    "python=3.12",
    "rpy2=3.6.8",
    f"r-base={R_VERSION}",
    "r-car=3.1_5",
    "r-cmprsk=2.2_12",
    "r-cvauc=1.1.4",
    "r-emmeans=2.0.4",
    "r-forecast=9.0.2",
    "r-geepack=1.3.13",
    "r-gglasso=1.6",
    "r-glmmtmb=1.1.14",
    "r-glmnet=5.0",
    "r-haven=2.5.5",
    "r-lars=1.3",
    "r-lavaan=0.7_2",
    "r-linprog=0.9_6",
    "r-lme4=2.0_6",
    "r-lmertest=3.2_1",
    "r-lmtest=0.9_40",
    "r-logistf=1.26.1",
    "r-lpsolve=5.6.23",
    "r-marginaleffects=0.32.0",
    "r-mass=7.3_66",
    "r-matchit=4.7.2",
    "r-mediation=4.5.1",
    "r-metafor=4.8_0",
    "r-mgcv=1.9_4",
    "r-mice=3.19.0",
    "r-nlme=3.1_170",
    "r-nnet=7.3_21",
    "r-ordinal=2025.12_29",
    "r-pbkrtest=0.5.5",
    "r-performance=0.18.2",
    "r-proc=1.19.1",
    "r-pscl=1.5.9",
    "r-quantreg=6.1",
    "r-robustbase=0.99_7",
    "r-sandwich=3.1_3",
    "r-survey=4.5",
    "r-survival=3.8_12",
    "r-tmb=1.9.19",  # The one that glmmTMB was built with.
    "r-urca=1.3_4",
)

# Pure R and on CRAN only, in the order of installation: name -> (version, sha256).
CRAN = {
    "brant": ("0.3-0", "c22ca1ea63838c4b6bb9c3848d846e616c82fc5cc5825db78d934a4eaa029765"),
    "scalreg": ("1.0.1", "7daea20898b0eacb93dfc7149eeb26274260bfcc3ee8213a0ecfdccb127dcc4d"),
    "hdi": ("0.1-10", "15f37a620e2c51b158d50472e442b34391c7eef92acd9291e8d468e14ba49206"),
}


# From CRAN's source, where conda-forge has no build. What rparity calls of it needs none of its C.
WITHOUT_COMPILER = {
    "pscl": ("1.5.9", "8085ffd1987804793ba44637165fba3e6805aa2f6457f0692b6e641658fe6efe"),
}

UNBUILT, SOURCE = None, "CRAN"
# By platform, the packages that do not come from conda-forge: each has no build, comes from CRAN
# without a compiler, or is its makers' wheel, whose own needs come from conda-forge.
ELSEWHERE: dict[str, dict[str, str | None]] = {
    "linux-64": {},
    "linux-aarch64": {"r-gglasso": UNBUILT, "r-matchit": UNBUILT},
    "osx-64": {},
    "osx-arm64": {"r-pscl": SOURCE},
    "win-64": {"rpy2": "rpy2-rinterface==3.6.7"},
}
_FOR_WHEELS = ("pip", "cffi", "packaging")


def from_conda(platform: str) -> list[str]:
    own = [pin for pin in CONDA if pin.split("=")[0] not in ELSEWHERE[platform]]
    return own + list(_FOR_WHEELS if wheels(platform) else ())


def wheels(platform: str) -> list[str]:
    return [source for source in ELSEWHERE[platform].values() if source and source != SOURCE]


def unbuilt(platform: str | None) -> set[str]:
    """The R packages that the platform has to do without, in lower case."""
    sources = ELSEWHERE.get(platform or "", {})
    return {name.removeprefix("r-") for name, source in sources.items() if source is UNBUILT}


def is_optional(name: str) -> bool:
    """Without an R package, only the calls that need it fail."""
    return name.startswith("r-") and name != "r-base"


def r_packages() -> dict[str, str]:
    """The pinned version of each R package, and of `base`, by its name in lower case."""
    on_conda = (pin.removeprefix("r-").split("=") for pin in CONDA if pin.startswith("r-"))
    versions = {name: version.replace("_", "-") for name, version in on_conda}
    return versions | {name: version for name, (version, _) in CRAN.items()}
