"""The study in a browser. Until the choice is made, nothing that is served may hint at its purpose."""
