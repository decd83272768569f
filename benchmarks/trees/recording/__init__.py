"""Records the scores of every order of five tasks on three pretrained models. README.md lists the commands.

A family is a model with a source of tasks, and a deal is a numbered draw of five of those tasks. A stack holds many
checkpoints in one list of tensors, so that they train at once. A pack is a folder of weights and encoded rows.
"""
