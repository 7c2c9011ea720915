"""Graphs in JSON: neighbour lists, networkx's node-link form, or a list of pairs."""

import json
from dataclasses import replace
from typing import Any

from model.errors import InputError
from model.io.graphs.listing import Listing, as_columns, by_name
from model.io.text import FilePath

_EXPECTED = 'expected an object of neighbour lists, or "links" with "source" and "target"'
_OTHER_FORMS = {
    "features": "GeoJSON",
    "elements": "Cytoscape's or Overpass's JSON",
    "adjacency": "networkx's adjacency form",
}


def parse_json(path: FilePath, text: str) -> Listing:
    document: Any = None
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        if isinstance(document, list):
            return _links(path, document, [])
        key = next((key for key in ("links", "edges") if key in document), None)
        if not (key and all(isinstance(link, dict | list) for link in document[key])):
            return _neighbour_lists(path, document)
        about = document.get("graph")
        return replace(
            _links(path, document[key], document.get("nodes", [])),
            directed=document.get("directed") is True,
            crs=about.get("crs") if isinstance(about, dict) else None,
            oriented="multigraph" not in document,  # which networkx writes
        )
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"not valid JSON: {error.msg}", column=error.colno) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    except (TypeError, KeyError, AttributeError, RecursionError):
        keys = document if isinstance(document, dict) else ()
        other = next((f"{name} is not read; " for key, name in _OTHER_FORMS.items() if key in keys), "")
        raise InputError(f"{path}: {other}{_EXPECTED}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    for key, value in pairs if len(found) < len(pairs) else ():
        if found[key] != value:
            raise ValueError(f"{key!r} is listed twice; expected it once")
    return found


def _name(value: Any) -> str:
    if type(value) in (str, int) or (type(value) is float and value == value):
        return str(value)
    if isinstance(value, list):  # networkx writes a tuple as a list
        return str(tuple(value))
    raise TypeError


def _neighbour_lists(path: FilePath, document: dict[str, Any]) -> Listing:
    ends: list[str] = []
    attributes = []
    for node, neighbours in document.items():
        if not isinstance(neighbours, list | dict):
            raise TypeError
        for neighbour in neighbours:
            if isinstance(neighbour, list) and _name(neighbour) not in document:
                raise TypeError
            ends += (node, _name(neighbour))
            data = neighbours[neighbour] if isinstance(neighbours, dict) else {}
            if isinstance(data, list):
                raise TypeError
            attributes.append(data if isinstance(data, dict) else {"weight": data})
    return replace(by_name(path, document, ends), columns=as_columns(attributes))


def _links(path: FilePath, links: list[Any], nodes: list[Any]) -> Listing:
    node_data = [node if isinstance(node, dict) else {"id": node} for node in nodes]
    names = [_name(data.get("id", data.get("name"))) for data in node_data]
    if len(set(names)) < len(names):
        raise ValueError('"nodes" lists a node twice; expected each once')
    ends: list[Any] = []
    for link in links:
        if isinstance(link, dict):
            ends += (link.pop("source"), link.pop("target"))
        elif isinstance(link, list) and len(link) == 2:
            ends += link
        else:
            raise TypeError
    if nodes and all("id" not in data for data in node_data):
        by_place = dict(enumerate(names))  # without ids, a link may count its way to a node
        ends = [by_place.get(end, end) for end in ends]
    listing = by_name(path, names, list(map(_name, ends)))
    if names and len(listing.labels) > len(names):
        raise ValueError(f'a link names the node {listing.labels[len(names)]!r}, which "nodes" does not list')
    columns = as_columns([link if isinstance(link, dict) else {} for link in links])
    return replace(listing, columns=columns, node_data=node_data, exact=bool(names))
