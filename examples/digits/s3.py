"""Copy a file to or from S3: s3.py SOURCE TARGET, one of them an s3:// URL.

Only version-0.1.yaml needs this, since that format passes no files between nodes.
"""

import argparse
import hashlib
import hmac
import os
import time
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen


def signed(method: str, url: str, body: bytes | None) -> Request:
    """Build a path-style request with AWS Signature Version 4."""
    endpoint = os.environ["AWS_ENDPOINT_URL"].rstrip("/")
    path = "/" + quote(url.removeprefix("s3://"))
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    scope = f"{now[:8]}/{os.environ['AWS_REGION']}/s3/aws4_request"
    digest = hashlib.sha256(body or b"").hexdigest()
    headers = {
        "content-type": "application/octet-stream",
        "host": urlsplit(endpoint).netloc,
        "x-amz-content-sha256": digest,
        "x-amz-date": now,
    }
    names = ";".join(headers)
    lines = [f"{name}:{value}" for name, value in headers.items()]
    canonical = "\n".join([method, path, "", *lines, "", names, digest])
    canonical_digest = hashlib.sha256(canonical.encode()).hexdigest()

    key = f"AWS4{os.environ['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{canonical_digest}"
    headers["authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={os.environ['AWS_ACCESS_KEY_ID']}/{scope}, "
        f"SignedHeaders={names}, "
        f"Signature={hmac.digest(key, text.encode(), 'sha256').hex()}"
    )
    return Request(endpoint + path, body, headers, method=method)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    args = parser.parse_args()

    if args.source.startswith("s3://"):
        target = Path(args.target)
        target.parent.mkdir(parents=True, exist_ok=True)
        with urlopen(signed("GET", args.source, None), timeout=60) as response:
            target.write_bytes(response.read())
    else:
        body = Path(args.source).read_bytes()
        urlopen(signed("PUT", args.target, body), timeout=60).close()


if __name__ == "__main__":
    main()
