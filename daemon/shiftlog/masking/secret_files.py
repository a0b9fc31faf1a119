"""Files that, by their names, probably hold secrets."""

import re
from fnmatch import translate

SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials", "credentials.*", "*.credentials", "*-credentials.*", "kubeconfig"),
    *("secret", "secrets", "secret.*", "secrets.*", "*.secret", "*.secrets", "*_secret*.json", "*_secrets.*"),
    *("token", "token.json", "*.token", "auth.json", "service-account*.json", "*.tfvars", "*.tfstate*"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.jks"),
)
SECRET_FOLDERS = ("secrets", ".secrets", ".ssh", ".aws", ".gnupg")
_SECRET = re.compile("|".join(map(translate, SECRET_NAMES)))


def is_secret(name: str) -> bool:
    *folders, base = name.lower().split("/")
    return any(folder in SECRET_FOLDERS for folder in folders) or _SECRET.match(base) is not None
