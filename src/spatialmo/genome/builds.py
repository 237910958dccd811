"""The genome builds known by name."""

SHIPPED = ("hg38", "hg19", "mm10")

_ENSEMBL = "https://ftp.ensembl.org/pub/release-112/gtf"
DOWNLOADABLE = {
    "mm39": f"{_ENSEMBL}/mus_musculus/Mus_musculus.GRCm39.112.gtf.gz",
    "rn7": f"{_ENSEMBL}/rattus_norvegicus/Rattus_norvegicus.mRatBN7.2.112.gtf.gz",
    "danrer11": f"{_ENSEMBL}/danio_rerio/Danio_rerio.GRCz11.112.gtf.gz",
    "dm6": f"{_ENSEMBL}/drosophila_melanogaster/Drosophila_melanogaster.BDGP6.46.112.gtf.gz",
}

NO_GENOME = "none"
_SYNONYMS = {"grch38": "hg38", "grch37": "hg19", "grcm38": "mm10", "grcm39": "mm39"}


def build_name(genome: str) -> str:
    """The UCSC-style, lower-case name of a build."""
    return _SYNONYMS.get(genome.lower(), genome.lower())
