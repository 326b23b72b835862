"""Print a list of the vendors in a labelled folder, such as a user's accounts would hold.

python benchmarks/vendor_list.py FOLDER > vendors.csv
"""

import csv
import json
import sys
from pathlib import Path

from docproc.core.identifiers import is_iban
from docproc.core.names import bare_name

if __name__ == "__main__":
    labelled = [
        json.loads(line).get("fields", {}) for line in Path(sys.argv[1], "truth.jsonl").read_text().splitlines()
    ]
    rows = {
        (bare_name(name), name, fields.get("vendor_tax_id", ""), iban * is_iban(iban), fields.get("currency", ""))
        for fields in labelled
        if (name := fields.get("vendor_name"))
        for iban in [fields.get("iban", "")]
    }
    csv.writer(sys.stdout).writerows([("id", "name", "tax id", "iban", "currency"), *sorted(rows)])
