"""`python -m sixpose`."""

from sixpose.cli import main

main()
