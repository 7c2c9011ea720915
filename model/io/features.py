"""Shapes and their properties, from GeoJSON, a shapefile or a GeoPackage."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.errors import InputError
from model.io.text import FilePath, as_path, parse_json, read_bytes, read_text
from model.maps.plane import WGS_84, to_earth

GIS_SUFFIXES = (".geojson", ".shp", ".gpkg")


class Features(NamedTuple):
    source: str
    shapes: NDArray[np.object_]  # shapely's, in two dimensions; None for a feature without one
    properties: list[dict[str, Any]]
    crs: str | None
    numbers: Sequence[object]  # what follows the word feature in a message

    def in_lon_lat(self) -> NDArray[np.object_]:
        import shapely

        if self.crs is None:
            raise InputError(f"{self.source}: names no crs; save it with one or, for a map, give `crs=`")
        shapes: NDArray[np.object_] = shapely.transform(self.shapes, lambda xy: to_earth(self.crs, xy))
        points, feature = shapely.get_coordinates(shapes, return_index=True)
        outside = ~(np.abs(points) <= (360, 90)).all(axis=1)
        if outside.any():
            problem = "expected each position as longitude and then latitude, in degrees"
            raise InputError(f"{self.source}, feature {self.numbers[feature[outside.argmax()]]}: {problem}")
        return shapes


def read_features(path: FilePath, *, many_layers_of_lines: bool = False) -> Features:
    """A file that is neither a shapefile nor a GeoPackage is taken for GeoJSON.

    many_layers_of_lines: allow them. A map must not, since one may be of trails and the next of streams.
    """
    if as_path(path).suffix.lower() in (".shp", ".gpkg"):
        return _read_layers(path, many_layers_of_lines)
    return _read_geojson(path)


def _read_geojson(path: FilePath) -> Features:
    """GDAL is not used here, because it turns a damaged shape into none without a word."""
    from shapely.errors import ShapelyError
    from shapely.geometry import shape

    document = parse_json(path, read_text(path))
    place = str(path)
    shapes = []
    properties = []
    try:
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        for number, feature in enumerate(features, 1):
            place = f"{path}, feature {number}"
            geometry = feature["geometry"] if feature["type"] == "Feature" else feature
            found = shape(_flattened(geometry)) if geometry else None
            shapes.append(None if found is None or found.is_empty else found)
            properties.append(dict(feature.get("properties") or {}))
        crs = document["crs"]["properties"]["name"] if document.get("crs") else WGS_84  # as before RFC 7946
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, ShapelyError):
        raise InputError(f"{place}: expected GeoJSON's points, lines or polygons") from None
    return Features(str(path), np.fromiter(shapes, object), properties, str(crs), range(1, len(shapes) + 1))


def _flattened(item: Any) -> Any:
    """A geometry with x and y alone. CalTopo adds a height and a time to each position."""
    if isinstance(item, dict):
        return {key: _flattened(value) for key, value in item.items()}
    if isinstance(item, list) and item:
        return list(map(_flattened, item)) if isinstance(item[0], list | dict) else item[:2]
    return item


def _read_layers(path: FilePath, many_layers_of_lines: bool) -> Features:
    """The features of every layer. If the layers differ in their crs, all become WGS 84."""
    import pyogrio
    import shapely

    if not read_bytes(path).startswith((b"\0\0\x27\x0a", b"SQLite format 3")):  # GDAL would try other formats
        raise InputError(f"{path}: expected a shapefile or a GeoPackage")
    try:
        kinds = dict(pyogrio.list_layers(as_path(path).resolve()).tolist())
        layers = {name: _read_layer(path, name, named=len(kinds) > 1) for name in kinds}
    except (RuntimeError, UnicodeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"{path}: cannot be read: {error!s:.200}") from None
    if not layers:
        raise InputError(f"{path}: has no layer of features")
    drawn = [name for name, layer in layers.items() if shapely.is_geometry(layer.shapes).any()]
    lines = [name for name in drawn if (shapely.get_dimensions(layers[name].shapes) == 1).any()]
    if len(lines) > 1 and not many_layers_of_lines:
        raise InputError(f"{path}: the layer {lines[0]!r} or {lines[1]!r} could be meant; save one alone")
    crs = layers[drawn[0]].crs if drawn else WGS_84
    if any(layers[name].crs != crs for name in drawn):
        crs = WGS_84
        layers |= {name: layers[name]._replace(shapes=layers[name].in_lon_lat()) for name in drawn}
    return Features(
        source=str(path),
        shapes=np.concatenate([layer.shapes for layer in layers.values()]),
        properties=[properties for layer in layers.values() for properties in layer.properties],
        crs=crs,
        numbers=[number for layer in layers.values() for number in layer.numbers],
    )


def _read_layer(path: FilePath, name: str, *, named: bool) -> Features:
    import pyogrio
    import shapely

    # Only as text does a time keep its zone.
    about, rows, shapes, columns = pyogrio.raw.read(
        as_path(path).resolve(), layer=name, force_2d=True, datetime_as_string=True, return_fids=True
    )
    fields = dict(zip(about["fields"], columns, strict=True))
    return Features(
        source=str(path),
        shapes=np.full(len(rows), None) if shapes is None else shapely.from_wkb(shapes),
        properties=[{field: cells[row] for field, cells in fields.items()} for row in range(len(rows))],
        crs=about["crs"],
        numbers=[f"{row} of the layer {name!r}" if named else row for row in range(1, len(rows) + 1)],
    )
