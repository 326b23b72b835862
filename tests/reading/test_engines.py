import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec
import pytest

from docproc.core.errors import DocprocError, UsageError
from docproc.core.settings import Settings
from docproc.reading.engines import EngineChoice, choose_engine


def lay_out(folder, detector="det", recogniser="rec", content=b"model"):
    for name in (f"{detector}/inference.onnx", f"{recogniser}/inference.onnx", f"{recogniser}/inference.yml"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return choose_engine(Settings(ocr_models=str(folder)))


def test_the_version_follows_the_models_content_not_their_place(tmp_path):
    plain = lay_out(tmp_path / "a")
    assert lay_out(tmp_path / "b", "PP-OCRv6_small_det_onnx", "PP-OCRv6_small_rec_onnx").version == plain.version
    assert lay_out(tmp_path / "c", content=b"other").version != plain.version


def test_a_wrong_models_folder_is_an_error_not_a_fallback(tmp_path):
    with pytest.raises(UsageError, match=r"has no det/inference\.onnx"):
        choose_engine(Settings(ocr_models=str(tmp_path)))


def test_a_missing_language_is_named():
    with pytest.raises(UsageError, match=r"'klingon'.*Installed: .*eng"):
        choose_engine(Settings(ocr_engine="tesseract", ocr_languages=("eng", "klingon")))


def test_a_missing_tesseract_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DocprocError, match="Tesseract is not installed"):
        choose_engine(Settings(ocr_engine="tesseract"))


@pytest.fixture
def hub():
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(server.status)
            self.send_header("X-Repo-Commit", self.path.split("/")[-2])
            self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
            self.send_header("Content-Length", str(len(self.path)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.path.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def choose_with(hub, status, cache, **variables):
    """In its own process, because the hub's client reads its variables once."""
    hub.status = status
    code = (
        "import msgspec; from docproc.reading.engines import Settings, choose_engine;"
        "print(msgspec.json.encode(choose_engine(Settings())).decode())"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(cache),
        "no_proxy": "127.0.0.1",
    }
    return subprocess.run([sys.executable, "-c", code], env=environment | variables, capture_output=True, text=True)


def test_models_are_downloaded_once_at_pinned_revisions(hub, tmp_path):
    first, again = (choose_with(hub, status, tmp_path).stdout for status in (200, 500))
    choice = msgspec.json.decode(first, type=EngineChoice)
    assert Path(choice.models.detector).read_text().startswith("/PaddlePaddle/PP-OCRv6_small_det_onnx/resolve/28fe5895")
    assert again == first


def test_a_hub_that_refuses_means_tesseract_with_the_reason(hub, tmp_path):
    choice = msgspec.json.decode(choose_with(hub, 403, tmp_path).stdout, type=EngineChoice)
    assert choice.name == "tesseract"
    assert "DOCPROC_OCR_MODELS" in choice.fallback_reason


def test_with_neither_engine_the_error_names_both(hub, tmp_path):
    assert "No OCR engine: PP-OCR's models" in choose_with(hub, 403, tmp_path, PATH=str(tmp_path)).stderr
