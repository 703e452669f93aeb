let starts_character byte = Char.code byte land 0xC0 <> 0x80
let length text = String.to_seq text |> Seq.filter starts_character |> Seq.length
