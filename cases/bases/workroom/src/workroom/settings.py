SETTINGS = {
    "port": 8310,
    "counsel": ["legal"],
    "extensions": ["tags", "mentions", "statistics", "holds"],
    "database": {
        "timeout": 5,
        "isolation": "",
        "pragmas": {
            "foreign_keys": "ON",
            "cache_size": -8000,
            "automatic_index": "ON",
            "secure_delete": "ON",
        },
    },
}
