"""Chooses the reader of a file by the file's own signature, and names the formats that have no reader."""

import re
from contextlib import suppress
from pathlib import Path

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError, SettingError

from . import arff, arrays, bitmaps, drawings, files, images, matlab, simulators
from .dataset import Dataset
from .delimited import read_delimited
from .options import Request
from .table import Table
from .workbooks import read_workbook, require_small_sheets

ARRAYS = (b"\x93NUMPY", b"MATLAB ", b"PK\x03\x04")
PLAIN = (".csv", ".tsv", ".txt", ".dat", ".data")
LONG = 10**7  # bytes
LAYOUT = {"separator", "header", "skip", "footer"}  # with one of these, the user says that a text is a table
NOT_READ = {
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded because it can run code. Save it as .npz or CSV",
    rb"%PDF": "a PDF document. Save its table as CSV",
    rb"\{\\rtf": "an RTF document. Save it as plain text",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|html|table)": "HTML or XML. Download the raw file, or save it as CSV",
    rb'[\s\[]*\{\s*"': "a file of JSON records. Save it as CSV",
    rb"PAR1\x15": "a Parquet file. Save it as CSV",
    rb"ARROW1|FEA1": "an Arrow or Feather file. Save it as CSV",
    rb"\x89HDF|CDF[\x01\x02]": "an HDF5 or NetCDF file. Save it as .npz or CSV",
    rb"RD[AX][23]\n|X\n\0\0\0": "a data file of R. Save it with write.csv",
    rb"\$FL[23]@": "an SPSS file. Save it as CSV",
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0": "a Stata file. Save it as CSV",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*": "a SAS file. Save it as CSV",
    rb"SQLite format 3": "an SQLite database. Save its table as CSV",
    rb"Octave-1-[LB]": "in Octave's binary format. Save it again with save -v7",
    rb".*\t.*\n(c|d|s|continuous|discrete|string)(\t.*)?\t(d|discrete|c|continuous)\r?\n(\t|class|meta|i)": (
        "an Orange file, with three lines of header. Save it as CSV"
    ),
    rb"%%MatrixMarket": "a Matrix Market file. Save it as .mat or CSV",
    rb"(?s)RIFF.{4}WAVE": "a WAV sound file. Save its samples as CSV",
    rb"FANN_F(LO|IX)": "a trained FANN network, and no data. Give its training file",
    rb"SNNS (network definition|result) file": "an SNNS network or result, and no data. Give its pattern file",
    rb"version https://git-lfs": "a Git LFS pointer, and not the data. Fetch the file with git lfs pull",
    rb"BZh\d1AY": "packed with bzip2. Unpack it",
    rb"\xfd7zXZ": "packed with xz. Unpack it",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it",
    rb"\x1f\x9d": "packed with compress (.Z). Unpack it",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it",
}


def read(content: bytes, name: str, request: Request) -> Table | Dataset:
    """Reads the format that the content shows."""
    options = request.options
    content = files.gunzip(content, name)
    refuse_other_formats(content, name)
    if images.is_image(content, name):
        require_no_transpose(name, request)
        return images.read_images(name, [(name, content)], 1, options.get("shape"), request.two_valued)
    if content.startswith(b"\x93NUMPY"):
        return arrays.from_values(name, arrays.turned(arrays.read_npy(content, name), options))
    if re.match(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]", content):
        return arrays.from_values(name, arrays.turned(arrays.read_idx(content, name), options))
    if re.match(rb"MATLAB \d\.\d MAT", content) or (name.lower().endswith(".mat") and b"\0" in content[:20]):
        return arrays.from_arrays(name, matlab.read_mat(content, name), request, "matlab")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(content, name, options, request.known)
    if content.startswith(b"PK\x03\x04"):
        archive = files.open_zip(content, name)
        if any(member.startswith("xl/") or member == "content.xml" for member in archive.namelist()):
            require_small_sheets(archive, name)
            return read_workbook(content, name, options, request.known)
        if all(member.endswith(".npy") for member in archive.namelist()):
            return arrays.from_arrays(name, arrays.read_npz(archive, name), request, "numpy")
        what = "a Word document" if "word/document.xml" in archive.namelist() else "a zip archive"
        raise DataError(f"{name} is {what}. Unpack it, or save its table as CSV.")
    with files.reading(name, "a table"):
        return _read_text(text_of(content, name, options.get("encoding")), name, request)


def text_of(content: bytes, name: str, encoding: str | None = None) -> str:
    """The lines of a text file, each ended by a plain newline."""
    text = files.decode(content, encoding)
    start = text[:4000].rstrip("\0\x1a")
    if len(re.findall(r"[\0-\x08\x0e-\x19]", start)) > len(start) / 20:
        raise DataError(
            f"{name} is not text, nor a format that can be read. Save it as CSV. "
            "If it is text, name its encoding, as in --encoding utf-16-le."
        )
    text = text.replace("\0", "").removesuffix("\x1a")
    if not text or text.isspace():
        raise DataError(f"{name} is empty.")
    if "\ufffd" in text and "\ufffd".encode() not in content:
        raise DataError(f"Some letters of {name} cannot be read. Name its encoding, as in --encoding cp1251.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (lines := text.count("\n")) > files.MOST_LINES:
        raise DataError(f"{name} has more than the limit of {files.MOST_LINES:,} lines. Use a part of it.")
    require_memory(100.0 * lines, f"The {lines:,} lines of {name}", "Use a part of it.")
    return text


def require_no_transpose(name: str, request: Request) -> None:
    if request.options.get("transpose"):
        raise SettingError(f"--transpose turns a table or a matrix, and {name} is neither. Leave it out.")


def refuse_other_formats(content: bytes, name: str) -> None:
    for signature, what in NOT_READ.items():
        if re.match(signature, content[:300]):
            raise DataError(f"{name} is {what}.")


def _read_text(text: str, name: str, request: Request) -> Table | Dataset:
    options = request.options
    if arff.SIGNATURE.match(text):
        require_no_transpose(name, request)
        return arff.read_arff(text, name)
    if drawings.LIST.match(text):
        return arrays.from_values(name, arrays.turned(drawings.read_lists(text, name), options))
    found: Table | Dataset | None = None
    if not options.keys() & LAYOUT:
        if matlab.OCTAVE.match(text):
            return arrays.from_arrays(name, matlab.read_octave(text, name), request, "octave")
        if reader := simulators.reader_for(text):
            found = reader(text, name, request.like["inputs"] if request.like else [])
    if not found and not options.keys() & {"separator", "header", "footer", "taps"}:
        found = bitmaps.read_labelled(text, name) or drawings.read_art(text, name, options.get("shape"))
    if found:
        require_no_transpose(name, request)
        return found
    return bitmaps.with_bits_apart(read_delimited(text, name, options, request.known), options)


def read_long(path: Path, name: str, request: Request) -> Table | None:
    """A long and plain text table, straight from the disk. None leaves it to `read`, which also words any error."""
    if path.suffix.lower() not in PLAIN or request.options.keys() & {"encoding", "footer", "text", "transpose"}:
        return None
    with suppress(ValueError, OSError, Warning, MemoryError, ImportError):
        if path.stat().st_size > LONG:
            files.require_size(path.stat().st_size, name)
            with path.open("rb") as file:
                start = file.read(LONG // 50).rpartition(b"\n")[0]
            refuse_other_formats(start, name)
            text = text_of(start, name)
            other = any(form.match(text) for form in (arff.SIGNATURE, drawings.LIST, matlab.OCTAVE))
            if not (other or b"\0" in start or simulators.reader_for(text) or bitmaps.BITS.search(text[:20_000])):
                return read_delimited(text, name, request.options, request.known, path=path)
    return None
