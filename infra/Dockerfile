FROM python:3.11-slim

WORKDIR /src
COPY infra/install-tesseract.sh infra/
RUN sh infra/install-tesseract.sh && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml requirements.lock ./
COPY docproc docproc
COPY models models
RUN pip install --no-cache-dir --constraint requirements.lock .

RUN useradd --create-home docproc && install -d -o docproc /state /home/docproc/.cache
USER docproc
WORKDIR /state
ENV DOCPROC_HOME=/state
ENTRYPOINT ["docproc"]
