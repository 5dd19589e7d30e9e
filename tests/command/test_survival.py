"""Whatever goes wrong, the job ends, its status is not 0, and an older output is as it was."""
import os
import signal
import subprocess
import time

import h5py
import numpy as np

from harness import PATIENCE, SEVERAL, CommandTest, lines_of

OLD = b"an older output"


class Survival(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "out.h5").write_bytes(OLD)

    def tearDown(self):
        self.assertEqual((self.folder / "out.h5").read_bytes(), OLD)

    def write_constant(self, rows):
        """Input of any length that takes no room."""
        with h5py.File(self.folder / "in.h5", "w") as file:
            file.create_group("v").attrs.update(value=1.0, shape=np.array([rows], "u8"))

    def in_mount_namespace(self, script):
        """A wrapper that first runs a script, as root in a private view of the file system."""
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        if subprocess.run([*wrapper, script], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this host does not allow a private mount")
        return [*wrapper, f'{script} && exec "$@"', "sh"]

    def test_full_disk(self):
        self.write_constant(10**6)
        (self.folder / "disk").mkdir()
        mount = self.in_mount_namespace("mount -t tmpfs -o size=1m none disk && cp out.h5 disk")
        # The small disk goes with its namespace, so it is looked at from within.
        check = ('"$@"; status=$?; '
                 '[ "$(ls -A disk)" = out.h5 ] && cmp out.h5 disk/out.h5 && exit $status; exit 99')
        self.refuse("scan in.h5 --values /v -o disk/out.h5 --force", 1, ["disk/out.h5"],
                    wrapper=[*mount, "sh", "-c", check, "sh"])

    def test_file_size_limit(self):
        self.write_constant(10**8)
        limit = ["sh", "-c", 'ulimit -f 400000 && exec "$@"', "sh"]
        for ranks in (1, SEVERAL):
            self.refuse("scan in.h5 --values /v -o out.h5 --force", 1, ["out.h5"], ranks,
                        wrapper=limit)

    def test_unwritable_folder(self):
        self.write_constant(10)
        self.refuse("reduce in.h5 --values /v -o gone/out.h5", 1, ["gone/out.h5"], SEVERAL)
        locked = self.folder / "locked"
        locked.mkdir(0o555)
        # Permissions do not hold for root.
        read_only = "mount -t tmpfs -o ro none locked"
        wrapper = [] if os.geteuid() else self.in_mount_namespace(read_only)
        self.refuse("reduce in.h5 --values /v -o locked/out.h5", 1, ["locked/out.h5"],
                    wrapper=wrapper)

    def test_chunk_that_is_corrupt_for_one_rank(self):
        for chunk, flags in [(0, "--one-writer"), (15, ""), (29, "--one-writer")]:
            with h5py.File(self.folder / "in.h5", "w") as file:
                file["k"] = np.arange(30000)
                values = file.create_dataset("v", data=np.arange(30000.0), chunks=(1000,),
                                             compression="gzip")
                values.id.write_direct_chunk((chunk * 1000,), b"not deflated")
            call = f"reduce in.h5 --runs /k --values /v -o out.h5 --force --memory 64K {flags}"
            self.refuse(call, 1, ["in.h5", "/v"], SEVERAL)

    def start_endless_job(self, ranks):
        """Returns the job and its ranks' process ids, once they are at work."""
        self.write_constant(10**15)
        pids = self.folder / "pids"
        pids.write_text("")
        before = self.listing()
        job = self.start("reduce in.h5 --values /v -o out.h5 --force", ranks,
                         wrapper=["sh", "-c", 'echo $$ >>pids && exec "$@"', "sh"])
        deadline = time.monotonic() + PATIENCE
        while not any(path.stat().st_size for path in self.folder.iterdir()
                      if path.name not in before):
            self.assertIsNone(job.poll())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        time.sleep(0.3)
        return job, [int(pid) for pid in pids.read_text().split()]

    def assert_ends_cleanly(self, job):
        done = self.wait(job)
        self.assertNotEqual(done.returncode, 0)
        self.assertLessEqual(len(lines_of("error", done)), 1)
        self.assertEqual(self.listing(), ["in.h5", "out.h5", "pids"])

    def test_sigterm(self):
        for ranks in (1, SEVERAL):
            job, _ = self.start_endless_job(ranks)
            job.terminate()
            self.assert_ends_cleanly(job)

    def test_killed_rank(self):
        if SEVERAL == 1:
            self.skipTest("needs a launcher")
        job, pids = self.start_endless_job(SEVERAL)
        os.kill(pids[0], signal.SIGKILL)
        self.assert_ends_cleanly(job)
