// git-mail for Pi. Installed by `git mail setup pi`, which overwrites this file.
export default function gitMail(): void {}
