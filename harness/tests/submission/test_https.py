"""clgrade check on https:// URLs, against stand-ins for GitHub with certificates made here."""
import json
import os
import ssl
import subprocess
import unittest

from support.batch import RIGHT
from support.checking import StudentTest
from support.github import GitHub


class HttpsTest(StudentTest):
    def setUp(self):
        super().setUp()
        self.hub = self.serve("hub")
        self.token = self.hub.token()
        self.commit = self.hub.repositories["school/ann"].commit("main", {"k.cl": RIGHT})

    def serve(self, name, host="localhost"):
        """A server with a private repository, and a certificate for the host in NAME.pem."""
        key, certificate = self.folder / f"{name}.key", self.folder / f"{name}.pem"
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-days", "2", "-subj", f"/CN={host}", "-addext",
             f"subjectAltName=DNS:{host}", "-keyout", key, "-out", certificate],
            check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        hub = self.enterContext(GitHub(tls))
        hub.create("school/ann", private=True)
        return hub

    def run_trusting(self, trusting, command):
        environment = {**self.hub.environment(self.token),
                       "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
        if trusting:
            environment["SSL_CERT_FILE"] = str(self.folder / f"{trusting}.pem")
        run = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True,
                             encoding="utf-8", timeout=120)
        self.assertNotIn(self.token, run.stdout + run.stderr)
        return run

    def check_on(self, server, trusting):
        return self.run_trusting(
            trusting, self.command("check", f"{server.url}/school/ann", "--json"))

    def expect_refusal(self, run, server, words):
        self.assertEqual(run.returncode, 3, run)
        self.assertIn(words, run.stdout + run.stderr)
        self.assertEqual(server.git_passwords, [])

    def test_a_private_repository_is_graded_with_the_token(self):
        run = self.check_on(self.hub, trusting="hub")
        self.assertEqual(run.returncode, 0, run)
        self.assertEqual(json.loads(run.stdout)["submission"]["commit"], self.commit)
        self.assertEqual(set(self.hub.git_passwords), {self.token})

    def test_another_trusted_server_gets_no_token(self):
        other = self.serve("other")
        self.expect_refusal(self.check_on(other, trusting="other"), other, "sent only to")

    def test_an_unknown_certificate_is_refused(self):
        self.serve("other")
        for trusting in (None, "other"):
            self.expect_refusal(self.check_on(self.hub, trusting), self.hub,
                                "certificate is not trusted")

    def test_a_missing_file_of_certificates_is_named(self):
        self.expect_refusal(self.check_on(self.hub, trusting="absent"), self.hub, "absent.pem")

    def test_the_api_is_trusted_on_the_same_terms(self):
        self.hub.repositories["school/ann"].open_pull("ann", "main", self.commit)
        self.put("result.json", self.check_on(self.hub, trusting="hub").stdout)
        publish = [os.environ["CLGRADE"], "publish", "result.json", "--repo=school/ann", "--pr=1"]
        self.assertIn("certificate", self.run_trusting(None, publish).stderr)
        self.assertEqual(self.hub.calls, [])
        run = self.run_trusting("hub", publish)
        self.assertEqual(run.returncode, 0, run)
        self.assertTrue(self.hub.writes())

    def test_a_trusted_certificate_for_another_host_is_refused(self):
        self.hub = self.serve("misnamed", "other.invalid")
        self.expect_refusal(self.check_on(self.hub, trusting="misnamed"), self.hub,
                            "certificate is not trusted")


if __name__ == "__main__":
    unittest.main()
