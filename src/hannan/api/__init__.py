"""The public calls and their results. `public` names all that `hannan` exports."""
