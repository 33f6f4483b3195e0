from importlib.metadata import metadata
from pathlib import Path

import pytest

from copydesk.sources.secrets import MASK, mask_secrets

RANDOM = "aB3dE6gH9" * 8


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("      POSTGRES_PASSWORD: {}", "marmalade"),
        ("+      POSTGRES_PASSWORD: {}  # for now", "plum_Tree"),
        ("      - MYSQL_ROOT_PASSWORD={}", "Tr0ub4dor&3"),
        ("docker run -e DB_PASS={} postgres", "marmalade"),
        ("  password: {}", "hunter2"),
        ("- name: DB_PASSWORD\n  value: {}", "marmalade"),
        ("DATABASE_URL=postgres://app:{}@db:5432/app", "s3cr3t!pw"),
        ("redis://:{}@cache", "marmalade"),
        ('SECRET_KEY = "{}"', "django-insecure-(k#2$x)!v8@q"),
        ('SECRET_KEY: str = "{}"', "supersecret123"),
        ("connect(user='app', password='{}', port=5432)", "correct horse battery"),
        ('{{"apiKey": "{}", "retries": 3}}', "9f8e7d6c"),
        ('config["client_secret"] = "{}"', "marmalade"),
        ('dbPassword := "{}"', "marmalade"),
        ("Server=db;Password={};Port=1", "Hunter22"),
        ("aws_secret_access_key = {}", f"{RANDOM[:20]}/{RANDOM[:19]}"),
        ("curl -H 'Authorization: Bearer {}' localhost", RANDOM[:24]),
        ("auth_token: {}", RANDOM[:20]),
        ("Use {} to push.", f"ghp_{RANDOM[:36]}"),
        ("密钥是{}。", f"sk-ant-{RANDOM}"),
        ("Cookie: {}", f"eyJ{RANDOM[:20]}.eyJ{RANDOM[:20]}.{RANDOM[:30]}"),
        ("-----BEGIN RSA PRIVATE " + "KEY-----\n{}\n-----END RSA PRIVATE KEY-----\nMore.", f"{RANDOM[:64]}\nab=="),
    ],
)
def test_the_value_is_masked_and_nothing_else(line, secret):
    dots = "\n".join(MASK * len(part) for part in secret.split("\n"))
    assert mask_secrets(line.format(secret)) == line.format(dots)


@pytest.mark.parametrize("name", ["app.ini", "deploy/values.yaml", ".env"])
def test_a_plain_word_is_a_password_in_a_settings_file(name):
    assert mask_secrets("password = marmalade\nsecret: true", name) == f"password = {MASK * 9}\nsecret: true"


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password()",
        "password = os.environ['DB_PASSWORD']",
        "SECRET_KEY = settings.secret2",
        "def login(password: str, api_key: SecretStr | None = None):",
        "connect(password=password2, secret=entered)",
        "  API_KEY: process.env.API_KEY,",
        "if password == 'a' or secret != other:",
        'password = ""\nuser = "ada"',
        'prompt = input("Password: ") + "!"',
        'PASSWORD_FILE = "run/db.txt"',
        'api_key_env = "OPENAI_API_KEY"',
        "export OPENAI_API_KEY=your-api-key-here",
        f"export OPENAI_API_KEY=sk-{'x' * 40}",
        "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}",
        "password: ${{ secrets.PYPI }}",
        "postgres://user:password@localhost/db and postgres://app:${PW}@db",
        "http://localhost:8080/@ada",
        'token = "NEWLINE"',
        '"password": "Enter it twice."',
        "Here is the secret: nobody reads the logs.",
        "Each line opens with -----BEGIN PRIVATE KEY----- and goes on.",
        metadata("python-dotenv").get_payload(),
    ],
    ids=lambda text: text[:40],
)
def test_ordinary_code_and_docs_stay_as_they_are(text):
    assert mask_secrets(text) == text


def test_no_secret_of_a_source_reaches_the_model_or_the_run(write, model):
    secrets = ["marmalade", "Pl4mTr33", "k2x8-v9q1-zz", "n0tes-pw-77"]
    Path("app").mkdir()
    Path("app/compose.yml").write_text(f"services:\n  db:\n    environment:\n      POSTGRES_PASSWORD: {secrets[0]}\n")
    Path("app/README.md").write_text(f"# App\n\nThe write-ahead log lives at postgres://app:{secrets[1]}@db/app now.")
    Path("settings.py").write_text(f'SECRET_KEY = "{secrets[2]}"\n')
    Path("notes.md").write_text(f"We ran the log with `DB_PASSWORD={secrets[3]}` for a week.")
    run = write("-s", "app", "-s", "settings.py", "--notes", "notes.md")
    stored = "".join(path.read_text() for path in Path("runs").rglob("*") if path.is_file())
    sent = str([request.body for request in model.requests])
    assert "POSTGRES_PASSWORD" in stored and "POSTGRES_PASSWORD" in sent
    assert not [secret for secret in secrets if secret in stored + sent + run.out + run.err]
