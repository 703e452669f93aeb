module utf8
  implicit none
contains
  ! Bytes from 128 to 191 continue a character.
  pure integer function length_of(text)
    character(*), intent(in) :: text
    integer :: i
    length_of = count([(ichar(text(i:i)) / 64 /= 2, i = 1, len(text))])
  end function
end module
