"""Every order of five tasks on pretrained models: the recorded scores, and what can be replayed on them."""
