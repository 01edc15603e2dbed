"""A whole program finds a driver that only OCL_ICD_VENDORS lists, as conda's or a module's is."""
import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from support.host import N, clgrade, program, put, put_task


class DriverTest(unittest.TestCase):
    def test_the_list_of_drivers_is_readable_but_not_the_files_beside_it(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="clgrade-test-")))
        folder.chmod(0o755)
        vendors = folder / "vendors"
        shutil.copytree(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"), vendors)
        put(vendors, {"notes": "private"})
        put_task(folder / "task", {})
        peek = ("__attribute__((constructor)) void peek(void)\n"
                f'{{ if (fopen("{vendors}/notes", "r")) __builtin_trap(); }}\n')
        put(folder / "ann", program(("int main(", f"{peek}int main(")))
        run = clgrade("check", folder / "ann", "--task", folder / "task", "--size", N, "--json",
                      OCL_ICD_VENDORS=str(vendors))
        self.assertEqual(json.loads(run.stdout)["verdict"], "accepted", run)


if __name__ == "__main__":
    unittest.main()
