"""The layers of docs/architecture.md: what each may include, call and link."""

import functools
import graphlib
import re

import pytest

from harness.binaries import BUILD, objects, output, symbols
from harness.engine import ROOT

SOURCES = ROOT / "src"
# A folder may include only itself and those after it.
LAYERS = ["cli", "client", "package", "diagnose", "host", "api", "http", "worker", "callback",
          "launcher", "supervisor", "store", "judge", "protocol", "job", "config", "base"]
CLIENT_MAY_INCLUDE = {"client", "package", "job", "base"}
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])(.*?)[">]', re.M)

# The C library's ways to files, sockets and processes, with their 64-bit and fortified names.
SYSTEM_IO = re.compile(r"""_*(isoc\d+_)?(
    (f|fd|fre)?open(at|dir)?|creat|f?close|p?readv?|p?writev?|lseek|pipe2?|dup[23]?|fcntl
    |ioctl|mmap|splice|sendfile|[fl]?stat(at|x)?|f?access(at)?|readlink(at)?|realpath|readdir|nftw
    |glob|mk(dir(at)?|o?stemp|dtemp)|unlink(at)?|rename(at)?|remove|std(in|out|err)|f?puts|f?putc
    |putchar|f?gets|f?getc|getchar|getline|fread|fwrite|fflush|v?[fd]?printf|v?f?scanf|perror
    |syslog|socket(pair)?|connect|bind|listen|accept4?|send(to|msg)?|recv(from|msg)?|getaddrinfo
    |p?poll|p?select|epoll_\w+|v?fork|exec[lv]\w*|posix_spawnp?|system|popen|kill|syscall
    )(64)?(_chk|_2|_unlocked)?""", re.VERBOSE)
CLIENT_LIBRARY_CALL = re.compile(r"redis[A-Z]\w+|PQ\w+|curl_\w+|FCGX_\w+")
# The library's file and the names of its functions.
STORE_CLIENTS = {"Redis": (r"libhiredis", r"redis[A-Z]\w+"), "Postgres": (r"libpq\b", r"PQ\w+")}


@functools.cache
def includes():
    """Every (file, header) pair within src/, as paths from there."""
    pairs = []
    for source in sorted(SOURCES.rglob("*.[ch]")):
        for mark, name in INCLUDE.findall(source.read_text()):
            header = SOURCES / name
            if mark == '"' or header.exists():
                assert header.exists() and ".." not in name, f"{source}: {name} is not under src/"
                pairs.append((source.relative_to(SOURCES), header.relative_to(SOURCES)))
    assert pairs
    return pairs


def includes_where(is_wrong):
    """`is_wrong` takes the parts of the two paths."""
    return [f"{source} includes {header}" for source, header in includes()
            if is_wrong(source.parts, header.parts)]


def test_every_folder_is_a_layer():
    assert {folder.name for folder in SOURCES.iterdir()} == set(LAYERS)


def test_no_folder_includes_one_above_it():
    assert includes_where(
        lambda source, header: LAYERS.index(header[0]) < LAYERS.index(source[0])) == []


def test_the_client_includes_nothing_of_the_server():
    assert includes_where(
        lambda source, header: source[0] in ("client", "package")
        and header[0] not in CLIENT_MAY_INCLUDE) == []


def test_no_api_includes_another():
    def api_of(parts):
        return parts[1] if parts[0] == "api" and len(parts) > 2 else None

    assert includes_where(lambda source, header: api_of(source) and
                          api_of(header) not in (None, api_of(source))) == []


def test_no_modules_include_each_other_in_a_circle():
    """A module is NAME.c with NAME.h."""
    modules = graphlib.TopologicalSorter()
    for source, header in includes():
        if source.with_suffix("") != header.with_suffix(""):
            modules.add(str(source.with_suffix("")), str(header.with_suffix("")))
    try:
        modules.prepare()
    except graphlib.CycleError as circle:
        pytest.fail(" includes ".join(reversed(circle.args[1])), pytrace=False)


@functools.cache
def calls():
    """For each function of ours, the names that its code refers to. Static ones are OBJECT:NAME."""
    graph = {}
    listing = output("objdump", "--syms", "--disassemble", "--reloc", "--no-show-raw-insn",
                     *objects())
    for path, code in zip(objects(), listing.split(" file format ")[1:], strict=True):
        local = set(re.findall(r"^[0-9a-f]+ l +F .* (\S+)$", code, re.M))
        for name, body in re.findall(r"^[0-9a-f]+ <(\S+)>:\n((?:.+\n)*)", code, re.M):
            # An instruction that awaits a relocation shows a meaningless target.
            body = re.sub(r"(?m)^.*\n\t+[0-9a-f]+: R_\w+\s+([\w.]+).*", r"<\1>", body)
            caller, *used = (f"{path}:{each}" if each in local else each
                             for each in [name, *re.findall(r"<([\w.]+)>", body)])
            graph.setdefault(caller, set()).update(used)
    return graph


def io_reached_from(folder):
    """Chains of calls from the folder's code to I/O."""
    chains = {name: f"{path.name}: {name}" for path in objects(folder)
              for name in symbols(path, "--undefined-only")}
    # The allocators print only as they abort.
    allocators = {name for path in objects("base") if path.stem.endswith("alloc")
                  for name in symbols(path, "--defined-only", "--extern-only")}
    waiting = list(chains)
    while waiting:
        caller = waiting.pop()
        for name in () if caller in allocators else calls().get(caller, set()) - chains.keys():
            chains[name] = f"{chains[caller]} > {name.rpartition(':')[2]}"
            waiting.append(name)
    return sorted(chain for name, chain in chains.items()
                  if SYSTEM_IO.fullmatch(name) or CLIENT_LIBRARY_CALL.fullmatch(name))


@pytest.mark.parametrize("folder", ["judge", "protocol", "job"])
def test_the_folder_does_no_io(folder):
    assert objects(folder)
    assert io_reached_from(folder) == []


def test_io_is_noticed_behind_a_function_of_ours():
    assert any(" > " in chain and " open" in chain for chain in io_reached_from("config"))


def traces_of(client, program):
    library, function = STORE_CLIENTS[client]
    path = BUILD / program
    found = {
        "DT_NEEDED": re.search(rf"\(NEEDED\).*{library}", output("readelf", "--dynamic", path)),
        "ldd": re.search(library, output("ldd", path)),
        "symbols": any(re.fullmatch(function, name) for name in symbols(path)),
    }
    return {way for way, seen in found.items() if seen}


@pytest.mark.parametrize("client", STORE_CLIENTS)
def test_the_launcher_links_no_client_of_a_store(client):
    assert traces_of(client, "cee") == {"DT_NEEDED", "ldd", "symbols"}
    assert traces_of(client, "cee-launcher") == set()
