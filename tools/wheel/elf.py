"""Reads and edits shared objects, as far as patchelf does not."""

import struct
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

# Those of the C++ library's versions, each with a private one of the same length.
_PRIVATE_PREFIXES = {b"GLIBCXX_": b"NPSTDCX_", b"CXXABI_": b"NPCABI_"}
_LINKERS_OWN = {"_init", "_fini", "_end", "_edata", "__bss_start"}


def needed(path: Path) -> list[str]:
    with path.open("rb") as file:
        dynamic = ELFFile(file).get_section_by_name(".dynamic")
        return [tag.needed for tag in dynamic.iter_tags("DT_NEEDED")]


def defined_symbols(path: Path) -> set[str]:
    with path.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        names = {s.name for s in symbols if s["st_shndx"] not in ("SHN_UNDEF", "SHN_ABS")}
    return names - _LINKERS_OWN


def privatize_cxx_versions(path: Path) -> None:
    """Renames the versions of libstdc++ that the object defines or needs.

    A wheel carries a newer libstdc++ than the system may have. Under the usual names, its objects
    would seem to need those versions of the system's.
    """
    with path.open("r+b") as file:
        elf = ELFFile(file)
        strings = elf.get_section_by_name(".dynstr")
        # The offsets of each name, and of its hash.
        places = []
        if needs := elf.get_section_by_name(".gnu.version_r"):
            offset = needs["sh_offset"]
            for library, versions in needs.iter_versions():
                entry = offset + library["vn_aux"]
                for version in versions:
                    places.append((version["vna_name"], entry))
                    entry += version["vna_next"]
                offset += library["vn_next"]
        if definitions := elf.get_section_by_name(".gnu.version_d"):
            offset = definitions["sh_offset"]
            for definition, names in definitions.iter_versions():
                places.append((next(names)["vda_name"], offset + 8))
                offset += definition["vd_next"]
        for name, name_at, hash_at in [(strings.get_string(a).encode(), a, b) for a, b in places]:
            for usual, private in _PRIVATE_PREFIXES.items():
                if name.startswith(usual):
                    file.seek(strings["sh_offset"] + name_at)
                    file.write(private)
                    file.seek(hash_at)
                    renamed = private + name.removeprefix(usual)
                    file.write(struct.pack("<I", ELFHashTable.elf_hash(renamed)))
