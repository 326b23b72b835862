"""The commands that read files and store nothing: extract, classify and ocr."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from docproc.cli.output import json_line, print_json, print_text, printable, say
from docproc.cli.progress import fail_if_unlisted, mention_fallback, progress_bars
from docproc.core.errors import DocprocError, UsageError
from docproc.core.page import Page, enclosing
from docproc.core.settings import Settings
from docproc.pipeline.pages import reading
from docproc.pipeline.shard import pin, pin_model
from docproc.reading.engines import choose_engine
from docproc.reading.hocr import to_hocr
from docproc.storage.registry import model_folder, serving
from docproc.storage.source import SourceFile, list_files


def extract(paths: list[str], settings: Settings) -> None:
    from docproc.pipeline.extract import extract_records

    with _listed(paths, settings) as files:
        if not files:
            return
        pins = pin(settings)
        mention_fallback(pins.engine)
        # Records that go to the terminal show progress themselves, and would tear a bar.
        with progress_bars(shown=not sys.stdout.isatty()) as bars:
            bar = bars.add_task("Reading", total=len(files))
            records = extract_records(files, pins, settings, on_read=lambda: bars.advance(bar))
            with contextlib.closing(records):
                for record in records:
                    print_json(record)


def classify(paths: list[str], settings: Settings) -> None:
    with _listed(paths, settings) as files:
        model, engine = pin_model(serving(settings)["classifier"], settings), choose_engine(settings)
        mention_fallback(engine)
        with reading(files, engine, settings) as results:
            from docproc.pipeline.models import classified, load_classifier

            classifier = load_classifier(model, settings)
            for file, pages in results:
                source = file.file.source
                if file.rejection:
                    say(f"{source} is rejected as {file.rejection.code}. {file.rejection.message}")
                for page, found in classified(pages, classifier):
                    confidence = round(found.confidence, 4)
                    print_json({"source": source, "page": page.number, "label": found.label, "confidence": confidence})


def ask(path: str, question: str, settings: Settings) -> None:
    if not question.strip():
        raise UsageError('Ask something, such as "What is the total?"')
    if not settings.answerer:
        raise UsageError("Run `docproc train lilt-questions`, and set answerer to lilt-questions:latest")
    folder = model_folder(settings.answerer, settings)
    with _one_file(path, "ask", settings) as (source, pages):
        from docproc.networks.answerer import Answerer
        from docproc.networks.devices import choose_device

        answer = Answerer.restore(folder).for_serving(choose_device(settings.device)).answer(list(pages), question)
    result: dict[str, object] = {"source": source, "question": question, "answer": None}
    if answer:
        text, box = " ".join(word.text for word in answer.words), enclosing(word.box for word in answer.words).rounded()
        result |= {"answer": text, "confidence": round(answer.confidence, 4), "page": answer.page, "box": box}
    print_json(result)


def ocr(path: str, output_format: str, settings: Settings) -> None:
    with _one_file(path, "ocr", settings) as (source, pages):
        if output_format == "hocr":
            print_text(to_hocr(pages))
        elif output_format == "json":
            _print_words(source, pages)
        else:
            for page in pages:
                print_text("\f" * (page.number > 1) + printable(page.text) + "\n")


@contextlib.contextmanager
def _one_file(path: str, command: str, settings: Settings) -> Iterator[tuple[str, Iterator[Page]]]:
    if Path(path).is_dir():
        raise UsageError(f"{path} is a folder; {command} reads one file")
    files, engine = list_files([path], settings.home).files, choose_engine(settings)
    mention_fallback(engine)
    with reading(files, engine, settings) as results:
        (file, pages), *others = results
        if others:
            raise UsageError(f"{path} holds {len(others) + 1:,} files; {command} reads one")
        if file.rejection:
            raise DocprocError(f"{file.file.source} is rejected as {file.rejection.code}. {file.rejection.message}")
        yield file.file.source, pages


@contextlib.contextmanager
def _listed(paths: list[str], settings: Settings) -> Iterator[list[SourceFile]]:
    listing = list_files(paths, settings.home)
    if not listing.files:
        say("There are no files to read.")
    yield listing.files
    fail_if_unlisted(listing.unlisted)


def _print_words(source: str, pages: Iterable[Page]) -> None:
    """One JSON document, written a page at a time."""
    print_text(f'{{"source":{json_line(source).decode().strip()},"pages":[\n')
    for page in pages:
        words = [
            {"text": word.text, "box": word.box, "confidence": word.confidence, "line": number}
            for number, line in enumerate(page.lines, 1)
            for word in line.words
        ]
        print_text("," * (page.number > 1))
        print_json(
            {"page": page.number, "width": page.width, "height": page.height, "engine": page.engine, "words": words}
        )
    print_text("]}\n")
