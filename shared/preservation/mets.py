"""A package's METS, with its PREMIS objects, events and agents."""

from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker

from hirsel.shared.base.version import VERSION
from hirsel.shared.preservation.packages import File, Package, iso
from hirsel.shared.rules.dublin_core import DescribedContent, Description, first_of, tidied
from hirsel.shared.runtime.settings import PreservationSettings

NAMESPACES = {
    "mets": "http://www.loc.gov/METS/",
    "premis": "info:lc/xmlns/premis-v2",
    "wct": "http://www.bl.uk/namespaces/wct",
    "xlink": "http://www.w3.org/1999/xlink",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
_HREF = f"{{{NAMESPACES['xlink']}}}href"

M, P, W = (ElementMaker(namespace=NAMESPACES[each], nsmap=NAMESPACES) for each in ("mets", "premis", "wct"))
_DC = "http://purl.org/dc/elements/1.1/"
DC = ElementMaker(namespace=_DC, nsmap={"dc": _DC})
_GROUPS = {"warc": "DigitalManifestation", "viral": "ViralFiles", "log": "Logfiles"}
_SOFTWARE = f"Hirsel {VERSION}"


def describe(
    package: Package,
    files: list[File],
    url_of: Callable[[str], str],
    settings: PreservationSettings,
    content: DescribedContent | None = None,
) -> bytes:
    numbered = {f"{_format_of(file).upper()}{number:04}": file for number, file in enumerate(files, 1)}
    agents = [M.agent(M.name(_SOFTWARE), ROLE="CREATOR", TYPE="OTHER", OTHERTYPE="software")]
    if settings.institution:
        agents.append(M.agent(M.name(settings.institution), ROLE="CUSTODIAN", TYPE="ORGANIZATION"))
    groups = [
        M.fileGrp(
            *(_file(id, file, url_of(file.path)) for id, file in numbered.items() if file.kind == kind),
            USE=use,
        )
        for kind, use in _GROUPS.items()
    ]
    whole = M.div(
        *(M.fptr(FILEID=id) for id in numbered), ID="div0000", TYPE=settings.mets_division, ADMID="AMD0000"
    )
    root = M.mets(
        M.metsHdr(*agents, CREATEDATE=iso(package.created_at)),
        M.amdSec(*_of_crawl(package, settings), ID="AMD0000"),
        *(M.amdSec(*_of_file(id, file), ID=f"AMD{id}") for id, file in numbered.items()),
        M.fileSec(*groups),
        M.structMap(whole, TYPE="logical"),
        TYPE="webarchive_domain",
        OBJID=package.name,
    )
    if content:
        _add_descriptions(root, whole, content)
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True))


def _add_descriptions(root: Any, whole: Any, content: DescribedContent) -> None:
    """The crawl's division has its own description and its collections'. Each described site is a division in it."""
    sections = [_dublin_core("DC0000", "crawl", content.whole)]
    for number, collection in enumerate(content.collections, 1):
        sections.append(_dublin_core(f"COLLECTION{number:04}", "collection", collection.description))
    whole.set("DMDID", " ".join(section.get("ID") for section in sections))
    root.set("LABEL", first_of(content.whole, "title"))
    for number, site in enumerate(content.sites, 1):
        identifiers = [site.id, *site.description.get("identifier", ())]
        description = tidied(site.description | {"identifier": identifiers})
        sections.append(_dublin_core(f"SITE{number:05}", "site", description))
        label = first_of(description, "title", first_of(description, "identifier"))
        whole.append(M.div(TYPE="website", LABEL=label, DMDID=f"SITE{number:05}"))
    if content.is_cut:
        whole.append(etree.Comment(f" Only the first {len(content.sites):,} sites are described. "))
    root[1:1] = sections  # the schema wants them straight after the header


def _dublin_core(id: str, group: str, description: Description) -> Any:
    elements = (DC(element, value) for element, values in description.items() for value in values)
    return M.dmdSec(M.mdWrap(M.xmlData(*elements), MDTYPE="DC"), ID=id, GROUPID=group)


def _format_of(file: File) -> str:
    return "zip" if file.kind == "log" else "warc"


def _of_crawl(package: Package, settings: PreservationSettings) -> Iterator[Any]:
    if settings.rights:
        permission = W.Permission(
            W.State("Granted"),
            *([W.StartDate(settings.rights_start)] if settings.rights_start else []),
            W.HarvestAuthorization(W.Name(settings.rights), W.IsPublished("True")),
        )
        wrapped = M.mdWrap(M.xmlData(W.Permissions(permission)), MDTYPE="OTHER", OTHERMDTYPE="wctpermissions")
        yield M.rightsMD(wrapped, ID="DP0000")
    yield _wrap("DP0001", "EVENT", _event("EVENT0000", "crawlstart", package.started_at, "AGENT0000"))
    # With no version, as the crawler's may not be ours. Each WARC gives it.
    yield _wrap("DP0002", "AGENT", _agent("AGENT0000", "Heritrix" if package.is_heritrix else "Hirsel"))


def _of_file(id: str, file: File) -> Iterator[Any]:
    described = P.object(
        _identifier("object", "ARK", file.ark),
        P.objectCharacteristics(
            P.compositionLevel("0" if file.name.endswith(".warc") else "1"),
            P.fixity(P.messageDigestAlgorithm("SHA-512"), P.messageDigest(file.sha512)),
            P.size(str(file.size)),
            P.format(P.formatDesignation(P.formatName(f"application/{_format_of(file)}"))),
        ),
        P.originalName(file.name),
        {f"{{{NAMESPACES['xsi']}}}type": "premis:file"},
    )
    yield _wrap(f"DMD{id}", "OBJECT", described)
    if file.scanner and file.scanned_at:
        outcome = "viral, failed but forced" if file.kind == "viral" else "no virus detected"
        event = _event(f"EVENT{id}", "virusCheck", file.scanned_at, f"AGENT{id}", outcome)
        event.append(_identifier("linkingObject", "ARK", file.ark))
        yield _wrap(f"DMD{id}_EVENT", "EVENT", event)
        yield _wrap(f"DMD{id}_AGENT", "AGENT", _agent(f"AGENT{id}", file.scanner))


def _file(id: str, file: File, url: str) -> Any:
    return M.file(
        M.FLocat({_HREF: url}, LOCTYPE="URL"),
        M.transformFile(
            TRANSFORMTYPE="decompression", TRANSFORMALGORITHM=_format_of(file).upper(), TRANSFORMORDER="1"
        ),
        ID=id,
        ADMID=f"AMD{id}",
        SIZE=str(file.size),
        CHECKSUM=file.sha512,
        CHECKSUMTYPE="SHA-512",
        MIMETYPE=f"application/{_format_of(file)}",
    )


def _wrap(id: str, kind: str, content: Any) -> Any:
    return M.digiprovMD(M.mdWrap(M.xmlData(content), MDTYPE=f"PREMIS:{kind}"), ID=id)


def _identifier(of: str, kind: str, value: str | None) -> Any:
    return P(f"{of}Identifier", P(f"{of}IdentifierType", kind), P(f"{of}IdentifierValue", value))


def _event(id: str, kind: str, at: float, agent: str, outcome: str | None = None) -> Any:
    return P.event(
        _identifier("event", "local", id),
        P.eventType(kind),
        P.eventDateTime(iso(at)),
        *([P.eventOutcomeInformation(P.eventOutcome(outcome))] if outcome else []),
        _identifier("linkingAgent", "local", agent),
    )


def _agent(id: str, name: str) -> Any:
    return P.agent(_identifier("agent", "local", id), P.agentName(name), P.agentType("software"))


def files_in(document: bytes) -> Iterator[tuple[str, str]]:
    """Each file's ARK and SHA-512."""
    root = etree.fromstring(document, etree.XMLParser(resolve_entities=False, no_network=True))
    arks = {
        section.get("ID"): section.findtext(".//premis:objectIdentifierValue", "", NAMESPACES)
        for section in root.iterfind("mets:amdSec", NAMESPACES)
    }
    for file in root.iterfind(".//mets:file", NAMESPACES):
        yield arks[file.get("ADMID")], file.get("CHECKSUM")
