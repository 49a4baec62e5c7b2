"""Stands in for torchrun on one node: runs a command for each rank of each attempt, given in JSON."""

import json
import os
import subprocess
import sys

attempts, *command = sys.argv[1:]
for attempt in json.loads(attempts):
    for rank in attempt["ranks"]:
        variables = {
            "TORCHELASTIC_RUN_ID": "none",
            "TORCHELASTIC_MAX_RESTARTS": "3",
            "TORCHELASTIC_RESTART_COUNT": str(attempt["restart"]),
            "MASTER_PORT": str(attempt["port"]),
            "WORLD_SIZE": str(attempt["size"]),
            "RANK": str(rank),
        }
        subprocess.run([*command, "start", f"leak={attempt['leak']}"], env=os.environ | variables, check=True)
