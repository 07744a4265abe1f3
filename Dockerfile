FROM python:3.12-slim

# Git reads the history of the source trees that evidence is checked against.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src

RUN useradd --system --create-home --home-dir /data bounty && chmod 700 /data
USER bounty
WORKDIR /data
ENV BOUNTY_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["bounty"]
CMD ["serve", "--host", "0.0.0.0"]
