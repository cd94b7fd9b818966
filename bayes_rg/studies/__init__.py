"""The built-in studies, one design to a file. docs/studies.md describes them."""
