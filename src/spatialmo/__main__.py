import sys

from spatialmo.cli import main

sys.exit(main())
