"""Shapes and their properties, from GeoJSON, a shapefile or a GeoPackage."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.errors import InputError
from model.io.text import FilePath, parse_json, read_bytes, read_text
from model.maps.plane import WGS_84, to_earth

GIS_SUFFIXES = (".geojson", ".shp", ".gpkg")


class Features(NamedTuple):
    source: str
    shapes: NDArray[np.object_]  # shapely's, in two dimensions; None for a feature without one
    properties: list[dict[str, Any]]
    crs: str | None

    def in_lon_lat(self) -> NDArray[np.object_]:
        import shapely

        if self.crs is None:
            raise InputError(f"{self.source}: names no crs; save it with one or, for a map, give `crs=`")
        shapes: NDArray[np.object_] = shapely.transform(self.shapes, lambda xy: to_earth(self.crs, xy))
        points, feature = shapely.get_coordinates(shapes, return_index=True)
        outside = ~(np.abs(points) <= (360, 90)).all(axis=1)
        if outside.any():
            problem = "expected each position as longitude and then latitude, in degrees"
            raise InputError(f"{self.source}, feature {feature[outside.argmax()] + 1}: {problem}")
        return shapes


def read_features(path: FilePath) -> Features:
    """A file that is neither a shapefile nor a GeoPackage is taken for GeoJSON."""
    return _read_layer(path) if Path(path).suffix.lower() in (".shp", ".gpkg") else _read_geojson(path)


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
    return Features(str(path), np.fromiter(shapes, object), properties, str(crs))


def _flattened(item: Any) -> Any:
    """A geometry with x and y alone. CalTopo adds a height and a time to each position."""
    if isinstance(item, dict):
        return {key: _flattened(value) for key, value in item.items()}
    if isinstance(item, list) and item:
        return list(map(_flattened, item)) if isinstance(item[0], list | dict) else item[:2]
    return item


def _read_layer(path: FilePath) -> Features:
    """Of a GeoPackage's layers, the one with lines."""
    import pyogrio
    import shapely

    if not read_bytes(path).startswith((b"\0\0\x27\x0a", b"SQLite format 3")):  # GDAL would try other formats
        raise InputError(f"{path}: expected a shapefile or a GeoPackage")
    try:
        layers = pyogrio.list_layers(Path(path).resolve())
        lines = [name for name, kind in layers if kind and ("Line" in kind or kind == "Unknown")]
        if len(lines) > 1:
            raise InputError(f"{path}: the layer {lines[0]!r} or {lines[1]!r} could be meant; save one alone")
        layer = lines[0] if lines else 0
        about, _, shapes, columns = pyogrio.raw.read(Path(path).resolve(), layer=layer, force_2d=True)
        shapes = shapely.from_wkb([] if shapes is None else shapes)
    except (RuntimeError, UnicodeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"{path}: cannot be read: {error!s:.200}") from None
    rows = zip(*columns, strict=True) if columns else [()] * len(shapes)
    return Features(
        str(path), shapes, [dict(zip(about["fields"], row, strict=True)) for row in rows], about["crs"]
    )
