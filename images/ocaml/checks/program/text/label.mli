val make : string -> string
