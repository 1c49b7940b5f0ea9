"""The values of each type on which engines tend to disagree, spelt as both CSV and SQL read them."""

SQL_TYPES = {
    "bool": "boolean",
    "u8": "utinyint",
    "u16": "usmallint",
    "u32": "uinteger",
    "u64": "ubigint",
    "i8": "tinyint",
    "i16": "smallint",
    "i32": "integer",
    "i64": "bigint",
    "f32": "float",
    "f64": "double",
    "text": "varchar",
    "date": "date",
    "timestamp": "timestamp",
}
UNSIGNED = ["u8", "u16", "u32", "u64"]
SIGNED = ["i8", "i16", "i32", "i64"]
FLOATS = ["f32", "f64"]
NUMBERS = UNSIGNED + SIGNED + FLOATS


def integers(dtype):
    bits = int(dtype[1:])
    half, root = 2 ** (bits - 1), 2 ** (bits // 2)
    if dtype in UNSIGNED:
        return [0, 1, 2, 7, root - 1, root, half - 1, half, 2 * half - 2, 2 * half - 1]
    return [-half, 1 - half, -root, -7, -1, 0, 1, 2, root // 2, half - 1]


def floats(*extremes):
    return [
        "nan",
        "inf",
        "-inf",
        "0.0",
        "-0.0",
        "0.5",
        "1",
        "-1",
        "2.5",
        "-3.5",
        "0.1",
        "127.5",
        "-1234.567",
        *extremes,
    ]


# The name of a set of values is its dtype, unless it is listed here.
DTYPES = {
    "position": "i64",
    "whole": "text",
    "real": "text",
    "truth": "text",
    "moment": "text",
    "pattern": "text",
    "written": "text",
    "recent": "timestamp",
}

VALUES = {
    "bool": ["true", "false"],
    **{dtype: integers(dtype) for dtype in UNSIGNED + SIGNED},
    "f32": floats("2147483648", "1e-45", "3.4028235e38"),
    "f64": floats(
        "0.49999999999999994", "-9223372036854775808", "9223372036854775808", "5e-324", "1.7976931348623157e308"
    ),
    "text": [
        "",
        " ",
        "a",
        "A",
        "ab",
        "  a b\t ",
        "1234567",
        "12345678",
        "123456789",
        "Größe ǅ",
        "İı",
        "\xa0日本語\u3000",
        "😀a",
        'a,"b"\n',
    ],
    "date": [
        "0001-01-01",
        "1900-02-28",
        "1969-12-31",
        "1970-01-01",
        "2000-02-29",
        "2023-12-31",
        "2024-12-31",
        "9999-12-31",
    ],
    "timestamp": [
        "0001-01-01 00:00:00",
        "1969-12-31 23:59:59.999999",
        "1970-01-01 00:00:00",
        "2000-02-29 00:00:00",
        "2024-02-29 13:07:41.25",
        "9999-12-31 23:59:59.999999",
    ],
    "recent": [
        "1969-12-31 23:59:59.999999",
        "1970-01-01 00:00:00",
        "2021-01-03 12:00:00",
        "2024-01-31 08:15:00",
        "2024-02-29 13:07:41.25",
        "2024-03-10 02:30:00",
        "2024-03-10 07:00:00",
        "2024-11-03 01:30:00",
        "2024-11-03 06:00:00",
        "2060-07-01 00:00:00",
    ],
    "pattern": ["", "%", "_", "a%", "%a", "%A%b%", "1%5_7%", "__語_", "%!%", "gRÖ%", "%_%_"],
    "written": [
        "",
        "29.02.2024",
        "29.02.2023",
        "1.2.2024",
        " 01.02.2024 ",
        "01.02.2024x",
        "20240229",
        "Feb 9, 69 12:05 AM",
        "dec 31, 68 1:00 pm",
    ],
    "position": [-100, -3, -1, 0, 1, 2, 5, 100],
    "whole": [
        "",
        "0",
        "-0",
        "+7",
        " 7 ",
        "007",
        "7.0",
        "-1",
        "128",
        "256",
        "-32769",
        "4294967296",
        "9223372036854775808",
        "18446744073709551616",
        "7 7",
        "x",
    ],
    "real": [
        "",
        "1",
        "-0.0",
        " 2.5 ",
        ".5",
        "5.",
        "+1e3",
        "1e-400",
        "1e39",
        "1e309",
        "NaN",
        "-Infinity",
        "inf",
        "1,5",
        "e",
    ],
    "truth": ["", "true", "FALSE", "t", "f", "1", "0", "yes", "no", "y", "n", "2", "maybe"],
    "moment": ["", "2024-02-29", "2023-02-29", " 1969-12-31", "2024-13-01", "soon"],
}
