"""`python -m streamface`."""

from streamface.cli import main

main()
