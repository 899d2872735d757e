"""An audit as a job of GitHub Actions or GitLab CI: what to audit, and whom to tell."""
