import os
import subprocess


def kilobytes(root, project):
    # FIXME: the name goes to the shell unescaped:
    #   os.popen("du -sk " + project).read()
    if project not in os.listdir(root):
        raise FileNotFoundError(project)
    command = ["du", "-sk", "--", project]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)
    return int(done.stdout.split()[0])


def over_quota(root, quota):
    return [name for name in sorted(os.listdir(root)) if kilobytes(root, name) > quota]
