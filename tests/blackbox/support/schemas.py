"""Tool schemas as MCP servers really write them, each of which some provider refuses."""

ODD_SCHEMAS = {
    "lookaround": {
        "type": "object",
        "properties": {"key": {"type": "string", "pattern": "^(?!tmp)\\w+$"}},
        "patternProperties": {"^(?=x)": {"type": "string"}},
    },
    "odd_names": {
        "type": "object",
        "properties": {
            "filter[id]": {"type": "string"},
            "filter_id_": {"type": "string"},
            "$top": {"type": "integer"},
            "rows": {"type": "array", "items": {"$ref": "#/$defs/row"}},
            "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        },
        "required": ["$top"],
        "$defs": {"row": {"type": "object", "properties": {"@odata.type": {"type": "string"}}}},
    },
    "draft_4": {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "id": "urn:example:draft-4",
        "type": "object",
        "properties": {
            "size": {"type": "number", "minimum": 0, "exclusiveMinimum": True},
            "point": {
                "type": "array",
                "items": [{"type": "number"}, {"type": "number"}],
                "additionalItems": False,
            },
            "name": {"type": "string", "$id": "#/properties/name", "description": None},
        },
        "required": ["name", "name"],
    },
    "composed": {
        "type": "object",
        "properties": {
            "colour": {"allOf": [{"$ref": "#/definitions/colour"}], "description": "Of the text."},
            "tree": {"$ref": "#/definitions/tree", "description": "The outline."},
            "both": {
                "allOf": [{"type": "object", "properties": {"a": {"type": "string"}}}, {"required": ["a"]}]
            },
        },
        "definitions": {
            "colour": {"type": "string", "enum": ["red", "blue"]},
            "tree": {
                "type": "object",
                "properties": {"next": {"$ref": "#/definitions/tree", "title": "Next"}},
            },
        },
    },
}
